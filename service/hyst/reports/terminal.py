"""Terminal tables in which every cell is plain text."""

from collections.abc import Container, Iterable, Sequence

from rich import box
from rich.table import Table
from rich.text import Text

from hyst_models.console.output import escape_text


def create_text(content: str, style: str = "") -> Text:
    return Text(escape_text(content), style)


def create_table(
    headings: Sequence[str],
    rows: Iterable[Sequence[str | Text]],
    numeric_columns: Container[int] = (),
) -> Table:
    """`numeric_columns` are right-aligned. A long cell wraps, and is never truncated."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, show_header=any(headings))
    for index, heading in enumerate(headings):
        table.add_column(
            heading, justify="right" if index in numeric_columns else "left", overflow="fold"
        )
    for row in rows:
        table.add_row(*(create_text(cell) if isinstance(cell, str) else cell for cell in row))
    return table
