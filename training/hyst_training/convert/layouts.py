"""Detection of a source's layout, and dispatch to that layout's converter."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from hyst_models.errors import CorpusError
from hyst_training.convert import cambridge, convlab, multiwoz, schema_guided, spreadsheet
from hyst_training.convert.conversion import Conversion
from hyst_training.convert.rasa import project as rasa_project
from hyst_training.convert.source import File, Source, open_source

_HEAD_BYTES = 200_000


class Layout(NamedTuple):
    name: str
    # The names of its main files, and a key near their start that no other layout has.
    file_pattern: str
    key: bytes
    convert_files: Callable[[Source, list[File], Conversion], None]


SCHEMA_GUIDED = Layout(
    "Schema-Guided Dialogue or MultiWOZ 2.2",
    r"dialogues_\d+\.json",
    b'"frames"',
    schema_guided.convert_files,
)
MULTIWOZ = Layout("MultiWOZ data.json", r"data\.json", b'"log"', multiwoz.convert_files)
PUBLIC_LAYOUTS = (
    MULTIWOZ,
    SCHEMA_GUIDED,
    Layout("ConvLab unified", r"dialogues\.json", b'"utt_idx"', convlab.convert_files),
    Layout("WoZ", r"woz_.*\.json", b'"belief_state"', cambridge.convert_woz),
    Layout("DSTC2", r"log\.json", b'"asr-hyps"', cambridge.convert_dstc2),
)
SPREADSHEET = Layout("a spreadsheet", r".*\.(csv|tsv)", b"", spreadsheet.convert_files)
RASA = Layout("a Rasa project", "", b"", rasa_project.convert_files)


def convert_source(path: Path, conversion: Conversion) -> Layout:
    with open_source(path) as source:
        layout, files = _detect_layout(source)
        for option, value, layouts in (
            ("--rows", conversion.rows, [SPREADSHEET]),
            ("--schema", conversion.schema, [SPREADSHEET]),
            ("--service", conversion.service, [SCHEMA_GUIDED]),
            ("--locale", conversion.options.locale, [SPREADSHEET, RASA]),
            ("--timezone", conversion.options.timezone, [SPREADSHEET, RASA]),
        ):
            if value and layout not in layouts:
                names = " or ".join(each.name for each in layouts)
                raise CorpusError(
                    f"{option} is for {names}, and {path} is {layout.name}. Remove it."
                )
        layout.convert_files(source, files, conversion)
    if not conversion.splits and layout is not RASA:
        raise CorpusError(f"{path} is {layout.name}, but holds no dialogues. Check its content.")
    return layout


def _detect_layout(source: Source) -> tuple[Layout, list[File]]:
    def match_files(layout: Layout) -> list[File]:
        return [file for file in source.files if re.fullmatch(layout.file_pattern, file.name)]

    if domain_files := source.match_paths(rasa_project.DOMAIN_PATTERN):
        return RASA, domain_files
    if source.is_single_file and source.files[0].name.endswith(".json"):
        # A single file may have been renamed, so its content takes precedence over its name.
        head = source.files[0].read(_HEAD_BYTES)
        if len(matching := [layout for layout in PUBLIC_LAYOUTS if layout.key in head]) == 1:
            return matching[0], source.files
    detected = [(layout, files) for layout in PUBLIC_LAYOUTS if (files := match_files(layout))]
    if len(detected) > 1:
        each = "; ".join(f"{files[0].display_name} is {layout.name}" for layout, files in detected)
        raise CorpusError(
            f"{source.display_name} holds several corpora ({each}). Convert one at a time."
        )
    if detected:
        return detected[0]
    if sheets := match_files(SPREADSHEET):
        return SPREADSHEET, sheets
    raise CorpusError(
        f"The layout of {source.display_name} is not one that hyst knows. {_suggest_remedy(source)}"
    )


def _suggest_remedy(source: Source) -> str:
    for file in source.files:
        if file.name.endswith((".zip", ".tar.gz")):
            return f"Give the archive itself: {file.display_name}."
        if file.name.endswith((".xlsx", ".xls", ".ods", ".numbers")):
            return f"Save {file.display_name} as CSV, in UTF-8."
        if file.name.endswith((".jsonl", ".jsonl.gz")):
            return f"If {file.display_name} is a hyst corpus, give it straight to `hyst-train fit`."
    names = "; ".join(layout.name for layout in PUBLIC_LAYOUTS)
    return (
        f"It reads a spreadsheet saved as .csv, a Rasa project, and these as published: {names}. "
        "For a corpus of the base model, pass --collection."
    )
