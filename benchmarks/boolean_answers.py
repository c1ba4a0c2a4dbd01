"""Count how often the base model misreads a yes or a no. See docs/accuracy.md."""

from collections import Counter
from pathlib import Path

from hyst_models.backends.loader import load_tracker
from hyst_models.corpus.io import read_corpus

SCHEMA = Path(__file__).with_name("data") / "boolean-answers.json"


def main() -> None:
    tracker, outcomes = load_tracker(SCHEMA), Counter(right=0, unset=0, opposite=0)
    for dialogue in read_corpus(SCHEMA.with_suffix(".jsonl")):
        [(name, expected)] = dialogue.turns[-1].state.items()
        belief = tracker.track([turn.remove_labels() for turn in dialogue.turns])[-1]
        value = belief.state.get(name)
        is_opposite = value in ("yes", "no")
        outcomes["right" if value == expected else "opposite" if is_opposite else "unset"] += 1
    for outcome, count in outcomes.items():
        print(f"{outcome}: {count} ({count / outcomes.total():.1%})")


if __name__ == "__main__":
    main()
