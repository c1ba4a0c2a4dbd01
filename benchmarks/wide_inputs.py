"""Large and unusual inputs for wide.py. All are seeded, so every run sends the same."""

import csv
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

from hyst_models.corpus.dialogue import Dialogue, get_spellings
from hyst_models.dialogue.turn import Hypothesis, Turn
from hyst_models.schema import Schema, Slot

EXAMPLE_SCHEMA = Path(__file__).parent / "data" / "twelve-slots.json"

_SYLLABLES = [a + b + c for a in "bcdfghklmnprstvwz" for b in "aeiou" for c in ("", "l", "n", "r")]
_KINDS = ("House", "Kitchen", "Lodge", "Garden", "Inn", "Grill", "Hall", "Cafe")


class InputGenerator:
    def __init__(self, schema: Schema, turns: Sequence[Turn]) -> None:
        self._random = Random(0)
        self._sentences = [turn.get_hypotheses()[0][0] for turn in turns]
        self._words = " ".join(self._sentences).split()
        self._values = [value for slot in schema.slots for value in slot.values if value.isalpha()]
        self._hinted_slot = max(schema.slots, key=_rank_for_hints).name

    def generate_texts(self, characters: int) -> dict[str, Iterator[str]]:
        """Return infinite iterators of distinct utterances, by kind, so that no cache helps."""
        choose, number = self._random.choice, self._random.randrange
        pieces = {
            "prose": lambda: f"{choose(self._sentences)} ",
            "numbers": lambda: f"{number(1, 25)} ",
            "times": lambda: f"{number(1, 13)}:{number(60):02} or ",
            'values joined by "or"': lambda: f"{choose(self._values)} or ",
            'numbers joined by "or"': lambda: f"{number(1, 13)} or ",
            "unknown words": lambda: f"{self._generate_word()} ",
            "punctuation": lambda: choose(".,/-:!?"),
        }
        return {
            kind: _truncate_texts(iter(piece, None), characters) for kind, piece in pieces.items()
        }

    def create_n_best_turn(self, turn: Turn, count: int) -> Turn:
        """Return `turn` as an N-best list whose other hypotheses each have one wrong word."""
        transcript = turn.get_hypotheses()[0][0]
        texts = {transcript: None}
        while len(texts) < count:
            words = transcript.split()
            index = self._random.randrange(len(words) + 1)
            words[index : index + 1] = [
                self._random.choice([*self._words[:200], self._generate_word()])
            ]
            texts[" ".join(words)] = None
        return turn.model_copy(update={"user": None, "asr": rank_hypotheses(list(texts))})

    def generate_hints(self, count: int) -> dict[str, list[str]]:
        return {self._hinted_slot: self.generate_names(count)}

    def generate_names(self, count: int) -> list[str]:
        """Return `count` new, distinct names."""
        names: dict[str, None] = {}
        while len(names) < count:
            names[f"{self._generate_word()} {self._random.choice(_KINDS)}"] = None
        return list(names)

    def _generate_word(self) -> str:
        return "".join(self._random.choices(_SYLLABLES, k=3)).title()


def rank_hypotheses(texts: Sequence[str]) -> list[Hypothesis]:
    return [Hypothesis(text=text, score=1 / (rank + 2)) for rank, text in enumerate(texts)]


def write_spreadsheet(path: Path, dialogues: Sequence[Dialogue], rows: int) -> None:
    """Write `dialogues` as a spreadsheet, repeated under new ids."""
    slots = sorted({slot for d in dialogues for turn in d.turns for slot in turn.state or ()})
    lines = (
        [number, turn.get_system_text(), turn.get_hypotheses()[0][0]]
        + [get_spellings((turn.state or {}).get(slot, ""))[0] for slot in slots]
        for number, dialogue in enumerate(itertools.cycle(dialogues))
        for turn in dialogue.turns
    )
    with path.open("w", encoding="utf-8", newline="") as file:
        header = ["dialogue", "system", "user", *slots]
        csv.writer(file).writerows(itertools.chain([header], itertools.islice(lines, rows)))


def _truncate_texts(pieces: Iterator[str], characters: int) -> Iterator[str]:
    while True:
        text = ""
        while len(text) < characters:
            text += next(pieces)
        yield text[:characters]


def _rank_for_hints(slot: Slot) -> tuple[bool, int]:
    return slot.type == "text", len(slot.values)
