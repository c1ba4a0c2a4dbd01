"""Detection of a base model corpus, and dispatch to its converter."""

from collections.abc import Callable
from pathlib import Path

from hyst_models.errors import CorpusError
from hyst_training.convert.collections import dialogues, tool_calls, utterances
from hyst_training.convert.collections.builder import CollectionBuilder
from hyst_training.convert.source import File, Source, open_source

type _Converter = Callable[[Source, list[File], CollectionBuilder], None]

# By the collection's name: the end of the paths of its main files, and its converter.
_LAYOUTS: dict[str, tuple[str, _Converter]] = {
    "sgd": (r"(?<!/v\d/)train/dialogues_\d+\.json", dialogues.convert_sgd),
    "multiwoz": (r"data\.json", dialogues.convert_multiwoz),
    "snips": (r"train_\w+_full\.json|validate_\w+\.json", utterances.convert_snips),
    "hwu64": (r"KFold_1/(trainset|testset/csv)/\w+\.csv", utterances.convert_hwu64),
    "restaurants8k": (r"restaurant8k/(train_0|test)\.json", utterances.convert_restaurants8k),
    "seal_tools": (r"Seal-Tools_Dataset/(dev|test_\w+)\.jsonl", tool_calls.convert_seal_tools),
    "nestools": (r"test_data\.jsonl", tool_calls.convert_nestools),
}


def convert_collection(path: Path, on_dialogue: Callable[[], object]) -> CollectionBuilder:
    with open_source(path) as source:
        detected = {
            name: files
            for name, (pattern, _) in _LAYOUTS.items()
            if (files := source.match_paths(pattern))
        }
        if len(detected) != 1:
            raise CorpusError(
                f"{path} holds {' and '.join(detected) or 'no known corpus'}. With --collection, "
                f"pass the release of one of: {', '.join(_LAYOUTS)}."
            )
        [(name, files)] = detected.items()
        builder = CollectionBuilder(name, on_dialogue)
        _LAYOUTS[name][1](source, files, builder)
    if not builder.dialogue_counts:
        raise CorpusError(f"{path} has no training dialogues of {name}. Download it again.")
    return builder
