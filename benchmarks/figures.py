"""A run's figures, as a plain table, as Markdown or as JSON."""

import json
import sys
from dataclasses import asdict, dataclass


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str
    minimum: float | None = None
    maximum: float | None = None

    @property
    def formatted_value(self) -> str:
        number = f"{self.value:,.0f}" if abs(self.value) >= 100 else f"{self.value:.3g}"
        return f"{number} {self.unit}".strip()

    @property
    def target(self) -> str:
        if self.minimum is not None:
            return f"at least {self.minimum:g}" + ": missed" * (self.value < self.minimum)
        if self.maximum is not None:
            return f"at most {self.maximum:g}" + ": missed" * (self.value > self.maximum)
        return ""

    @property
    def line(self) -> str:
        return f"{self.name:<76}{self.formatted_value:>18}  {self.target}".rstrip()


class Figures:
    """`conditions` says what was measured, and on what."""

    def __init__(self, conditions: dict[str, str], output_format: str) -> None:
        self._conditions = conditions
        self._output_format = output_format
        self._figures: list[Figure] = []
        self._print_line("".join(f"{name}: {value}\n" for name, value in conditions.items()))

    def add(self, name: str, value: float, unit: str = "", **target: float) -> None:
        self._figures.append(Figure(name, float(value), unit, **target))
        self._print_line(self._figures[-1].line)

    def print_report(self) -> None:
        if self._output_format == "json":
            figures = list(map(asdict, self._figures))
            print(json.dumps({"conditions": self._conditions, "figures": figures}, indent=2))
        elif self._output_format == "markdown":
            print(self._format_markdown())

    def _print_line(self, line: str) -> None:
        """The plain table appears as it is measured, so a run that is cut short loses nothing."""
        print(line, file=sys.stdout if self._output_format == "plain" else sys.stderr, flush=True)

    def _format_markdown(self) -> str:
        rows = [("figure", "measured", "target"), ("---", "---:", "---")]
        rows += [(figure.name, figure.formatted_value, figure.target) for figure in self._figures]
        columns = 3 if any(figure.target for figure in self._figures) else 2
        conditions = [f"- {name}: {value}" for name, value in self._conditions.items()]
        return "\n".join([*conditions, "", *(f"| {' | '.join(row[:columns])} |" for row in rows)])
