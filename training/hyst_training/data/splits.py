"""The corpora of one training run: reading, separation of the splits, and label preparation."""

import math
from pathlib import Path
from typing import NamedTuple

from hyst_models.backends.hyst.tokenizer import TurnTokenizer
from hyst_models.console.progress import iterate_with_progress, print_status
from hyst_models.corpus.dialogue import Dialogue
from hyst_models.corpus.io import read_corpus
from hyst_models.errors import CorpusError
from hyst_models.schema import Schema
from hyst_models.schema_file import read_schema
from hyst_models.schema_import.options import NO_OPTIONS, ImportOptions
from hyst_training.labels.alignment import LabelAligner
from hyst_training.labels.label_diff import get_dialogue_key
from hyst_training.labels.repair import merge_spellings, remove_misplaced_values, retime_labels
from hyst_training.labels.schema import complete_schema, count_values
from hyst_training.labels.synonyms import add_common_synonyms, learn_synonyms

_MAX_SAMPLED_DIALOGUES = 4_000


class Sources(NamedTuple):
    train: list[Path]
    dev: Path | None
    tune: Path | None
    schema: Path | None
    import_options: ImportOptions = NO_OPTIONS

    def list_files(self) -> list[Path]:
        return [path for path in (*self.train, self.dev, self.tune, self.schema) if path]


class Corpora(NamedTuple):
    given: Schema | None
    train: list[Dialogue]
    dev: list[Dialogue]
    tune: list[Dialogue]


def sample_for_statistics(dialogues: list[Dialogue]) -> list[Dialogue]:
    """Return enough evenly spaced dialogues to tell how often a phrase goes with a label."""
    return dialogues[:: math.ceil(len(dialogues) / _MAX_SAMPLED_DIALOGUES) or 1]


def read_corpora(sources: Sources, *, noisy: bool) -> Corpora:
    given = read_schema(sources.schema, sources.import_options) if sources.schema else None
    train = [
        dialogue
        for path in sources.train
        for dialogue in read_corpus(path, given, strict=not noisy)
    ]
    tune = read_corpus(sources.tune, given) if sources.tune else []
    if given:
        given.check_slots(
            {slot for dialogue in train for turn in dialogue.turns for slot in turn.state or ()}
        )
    elif not train:
        raise CorpusError("Give --schema, --train, or both.")
    dev = []
    if sources.dev:
        dev = read_corpus(sources.dev, complete_schema(given, train + tune), strict=False)
        if all(turn.state is None for dialogue in dev for turn in dialogue.turns):
            raise CorpusError(
                f"No turn in {sources.dev} has a `state`. Give --dev labelled dialogues."
            )
    held_out = {*map(get_dialogue_key, dev + tune)}
    kept = [dialogue for dialogue in train if get_dialogue_key(dialogue) not in held_out]
    if train and not kept:
        raise CorpusError(
            "Every training dialogue is also in --dev or --tune. Keep about a sixth of your "
            "dialogues for --dev, and give the rest to --train."
        )
    if len(kept) < len(train):
        print_status(
            f"Leaving out {len(train) - len(kept):,} training dialogues also in --dev or --tune."
        )
    return Corpora(given, kept, dev, tune)


def prepare_corpora(
    corpora: Corpora, tokenizer: TurnTokenizer, *, repair: bool
) -> tuple[Schema, Corpora]:
    """Return the complete schema, and the corpora with any repairs. Dev is never changed."""
    given, train, dev, tune = corpora
    if repair:
        train, tune = merge_spellings(train, tune, given)
    schema = add_common_synonyms(complete_schema(given, train + tune))
    schema = learn_synonyms(LabelAligner(schema, tokenizer), sample_for_statistics(train) + tune)
    if repair:
        aligner, counts = LabelAligner(schema, tokenizer), count_values(train)
        train = [
            retime_labels(dialogue, aligner, counts)
            for dialogue in iterate_with_progress(train, "Repairing labels")
        ]
        schema = remove_misplaced_values(schema, train + tune)
    return schema, Corpora(given, train, dev, tune)
