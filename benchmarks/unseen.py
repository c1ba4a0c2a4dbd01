"""Rewrite a MultiWOZ corpus with names, towns, foods, times and counts that a model never saw.

python benchmarks/unseen.py dev.jsonl unseen.jsonl && hyst evaluate unseen.jsonl
"""

import tomllib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random

import typer

from hyst_models.artifacts.artifact import DEFAULT_MODEL, find_artifact
from hyst_models.artifacts.settings import TOKENIZER
from hyst_models.backends.hyst.tokenizer import TurnTokenizer
from hyst_models.corpus.io import read_corpus, write_corpus
from hyst_models.text.words import get_key
from hyst_training.augmentation.annotated_dialogue import Segment
from hyst_training.augmentation.perturbations import swap_values
from hyst_training.augmentation.value_sampler import ValueSampler, collect_values
from hyst_training.labels.alignment import LabelAligner
from hyst_training.labels.schema import complete_schema

VALUES_PATH = Path(__file__).parent / "data" / "unseen-values.toml"
# MultiWOZ has no count above 8.
COUNT_RANGE = (9, 30)
MAX_ATTEMPTS = 100


def main(corpus: Path, out: Path, model: str = DEFAULT_MODEL, seed: int = 0) -> None:
    artifact, random = find_artifact(model), Random(seed)
    dialogues = read_corpus(corpus)
    schema = complete_schema(artifact.schema, dialogues)
    annotated = LabelAligner(schema, TurnTokenizer(artifact.read(TOKENIZER).decode())).annotate(
        dialogues
    )
    sampler = ValueSampler(schema, collect_values(schema, dialogues), random)

    pools: dict[str, list[str]] = tomllib.loads(VALUES_PATH.read_text(encoding="utf-8"))
    pools["train-destination"] = pools["train-departure"]
    places = pools["restaurant-name"] + pools["hotel-name"] + pools["attraction-name"]
    known_keys = {get_key(value) for slot in artifact.schema.slots for value in slot.values}

    def select_replacement(used: set[str], segment: Segment) -> Callable[[], Segment] | None:
        if not segment.is_name:
            for _ in range(MAX_ATTEMPTS):
                sample = sampler.sample_parsed_value(segment.slot, COUNT_RANGE)
                if sample and sample.value not in used and get_key(sample.value) not in known_keys:
                    used.add(sample.value)
                    return sample._replace
            return None
        pool = [name.removeprefix("The ") for name in pools.get(segment.slot, places)]
        unseen = [value for value in pool if get_key(value) not in known_keys] or pool
        used.add(value := random.choice([value for value in unseen if value not in used] or unseen))
        return partial(sampler.render_name, segment.slot, value)

    swapped = (
        swap_values(dialogue, schema, partial(select_replacement, set())) for dialogue in annotated
    )
    pairs = zip(swapped, dialogues, strict=True)
    write_corpus(out, (each.to_dialogue(original.id) for each, original in pairs))


if __name__ == "__main__":
    typer.run(main)
