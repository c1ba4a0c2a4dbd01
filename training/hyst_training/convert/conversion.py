"""A converter's result: validated dialogues by split, a schema, and notes for the user."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from hyst_models.corpus.dialogue import Dialogue, LabelledTurn
from hyst_models.corpus.io import dump_corpus, replace_file
from hyst_models.corpus.parser import DialogueParser
from hyst_models.errors import CorpusError, SchemaError
from hyst_models.schema import Schema
from hyst_models.schema_file import dump_schema, parse_schema
from hyst_models.schema_import.options import NO_OPTIONS, ImportOptions
from hyst_models.text.words import get_key
from hyst_models.validation import FieldError

# The split name for dialogues that the source assigns to no split.
UNSPLIT = "dialogues"
SPLITS = {"train": "train", "training": "train", "test": "test"} | dict.fromkeys(
    ("dev", "val", "valid", "validate", "validation"), "dev"
)

_ACTS_BY_KEY = {
    key: act
    for act, keys in {
        "affirm": "affirm affirmintent select",
        "negate": "negate negateintent deny",
        "request_alternative": "requestalts reqalts",
        "repeat": "repeat",
        "handoff": "handoff humanhandoff",
        "thank": "thank thanks thankyou",
        "goodbye": "goodbye bye",
    }.items()
    for key in keys.split()
}

Rows = Literal["state", "changes"]
type Fields = dict[str, Any]


@dataclass
class Conversion:
    # What the slot cells of a spreadsheet's row hold.
    rows: Rows | None = None
    # The one Schema-Guided service to keep.
    service: str | None = None
    # The locale and time zone, for a source that has none.
    options: ImportOptions = NO_OPTIONS
    on_dialogue: Callable[[], object] = lambda: None

    splits: defaultdict[str, list[Dialogue]] = field(default_factory=lambda: defaultdict(list))
    schema: Schema | None = None
    notes: list[str] = field(default_factory=list)
    # The number of items that were not converted, by their description.
    omitted: Counter[str] = field(default_factory=Counter)
    parser: DialogueParser = field(default_factory=DialogueParser)

    def add_dialogue(
        self, split: str, dialogue_id: str, turns: list[Fields], location: str
    ) -> None:
        """Validate a dialogue as `read_corpus` does, and add it to `split`."""
        if not turns:
            self.omitted["dialogues in which the user says nothing"] += 1
            return
        for turn in turns:
            for side in turn.keys() & {"system", "user"}:
                turn[side] = " ".join(turn[side].split())
        try:
            self.splits[split].append(self.parser.parse({"id": dialogue_id, "turns": turns}))
        except FieldError as error:
            raise CorpusError(f"{location}, dialogue {dialogue_id!r}: {error}") from error
        self.on_dialogue()

    def iterate_turns(self) -> Iterator[LabelledTurn]:
        return (
            turn for split in self.splits.values() for dialogue in split for turn in dialogue.turns
        )

    def set_schema(
        self, slots: Iterable[Fields], requestable: Iterable[str], location: str, **fields: object
    ) -> None:
        """Set the schema from `slots` and `fields`, adding the slots that only the labels have."""
        slots_by_name = {slot["name"]: slot for slot in slots}
        requested = set(requestable)
        for turn in self.iterate_turns():
            requested.update(turn.requested or ())
            for name in turn.state or ():
                slots_by_name.setdefault(name, {"name": name})
        try:
            self.schema = parse_schema(
                {"slots": [*slots_by_name.values()], "requestable": sorted(requested), **fields}
            )
        except FieldError as error:
            raise SchemaError(f"{location} does not make a schema: {error}") from error

    def hold_out(self, fraction: float) -> None:
        """Create a dev split. It depends on the ids alone, and not on the source's order."""
        if "dev" in self.splits:
            raise CorpusError("This source has a dev split of its own. Leave out --dev-share.")
        pool = self.splits.pop("train", []) + self.splits.pop(UNSPLIT, [])
        if len(pool) < 2:
            raise CorpusError("A dev split needs at least 2 training dialogues. Add more.")
        dev_count = min(len(pool) - 1, max(1, round(fraction * len(pool))))
        order = sorted(range(len(pool)), key=lambda i: hashlib.sha256(pool[i].id.encode()).digest())
        dev_indexes = set(order[:dev_count])
        for index, dialogue in enumerate(pool):
            self.splits["dev" if index in dev_indexes else "train"].append(dialogue)

    def write(self, directory: Path, *, overwrite: bool = False) -> None:
        files = {
            directory / f"{split}.jsonl": dump_corpus(dialogue)
            for split, dialogue in self.splits.items()
        }
        if self.schema:
            files[directory / "schema.json"] = dump_schema(self.schema)
        write_files(directory, files, overwrite=overwrite)


def write_files(directory: Path, files: dict[Path, bytes], *, overwrite: bool) -> None:
    """Write all of `files`, or none if one exists with other content and `overwrite` is False."""
    try:
        for path, content in files.items():
            if not overwrite and path.exists() and path.read_bytes() != content:
                raise CorpusError(
                    f"{path} exists, with other content. Pass another --out directory, "
                    "or --overwrite."
                )
        directory.mkdir(parents=True, exist_ok=True)
        for path, content in files.items():
            replace_file(path, content)
    except OSError as error:
        raise CorpusError(
            f"Cannot write --out directory {directory}: {error.strerror}. Pass a writable path."
        ) from error


def convert_user_acts(names: Iterable[str]) -> list[str]:
    """Return hyst's acts for a source's act names. Any other name is ignored."""
    return sorted({_ACTS_BY_KEY[key] for key in map(get_key, names) if key in _ACTS_BY_KEY})


def create_public_slot(name: str, description: str, values: Iterable[str]) -> Fields:
    """The type is left to be inferred: "categorical" in public schemas covers counts and towns."""
    return {"name": name, "description": description, "values": list(values)}
