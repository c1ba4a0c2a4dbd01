"""The HyST paper's tables for a model from `--recipe hyst-paper`. docs/papers.md has the results.

python benchmarks/papers.py MODEL CORPUS...
"""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from statistics import mean

import typer

from hyst_models.artifacts.artifact import find_artifact
from hyst_models.corpus.dialogue import Dialogue
from hyst_models.corpus.io import read_corpus
from hyst_models.decoding.options import get_cached_key
from hyst_models.scoring.scorer import score_beliefs
from hyst_training.backends.baselines.lstm_run import CachingLstmTracker
from hyst_training.labels.label_diff import get_states


def format_percentage(outcomes: Iterable[bool]) -> str:
    return f"{100 * mean(outcomes):.2f}"


def iterate_reachable_turns(
    tracker: CachingLstmTracker,
    dialogues: list[Dialogue],
    can_predict: Callable[[int, str, Iterable[str]], bool],
) -> Iterator[bool]:
    """Yield, for each labelled turn, whether `can_predict` is true of every label."""
    slot_indexes = {name: index for index, name in enumerate(tracker.ontology.names)}
    for dialogue in dialogues:
        candidates: dict[str, int] = {}
        for turn, state in zip(dialogue.turns, get_states(dialogue), strict=True):
            texts = turn.get_system_text(), turn.get_hypotheses()[0][0]
            candidates = tracker.indexer.update_candidates(candidates, *texts, 0)
            if state is not None:
                yield all(
                    any(
                        can_predict(slot_indexes[slot], get_cached_key(value), candidates)
                        for value in label
                    )
                    for slot, label in state.items()
                )


def main(model: Path, corpora: list[Path]) -> None:
    tracker = CachingLstmTracker(find_artifact(model))
    selected_routes, slots_by_key, values = (
        tracker.routes,
        tracker.indexer.slots_by_key,
        tracker.ontology.values,
    )
    print(
        "Routed to OVST:",
        ", ".join(slot for slot, route in selected_routes.items() if route == "ovst"),
    )
    for path in corpora:
        dialogues = read_corpus(path)
        ovst = iterate_reachable_turns(
            tracker,
            dialogues,
            lambda index, key, candidates: key in candidates and index in slots_by_key[key],
        )
        jst = iterate_reachable_turns(
            tracker, dialogues, lambda index, key, _: key in values[index]
        )
        print(
            f"\n{path.name}: ceilings, OVST {format_percentage(ovst)}, JST {format_percentage(jst)}"
        )
        for name in ("jst", "ovst", "hyst"):
            routes = selected_routes if name == "hyst" else dict.fromkeys(selected_routes, name)
            tracker.configure(tracker.settings, routes)
            runs = [
                tracker.track(turn.remove_labels() for turn in dialogue.turns)
                for dialogue in dialogues
            ]
            report = score_beliefs(dialogues, runs, tracker.schema)
            # The paper counts every turn for a domain, and not only those where it is in play.
            domains = [
                f"{domain} {100 - 100 * (score.total - score.correct) / report.labelled_turns:.2f}"
                for domain, score in report.domains.items()
            ]
            print(f"{name:5} {100 * report.joint_goal:.2f}  ", ", ".join(domains))


if __name__ == "__main__":
    typer.run(main)
