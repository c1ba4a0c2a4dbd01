"""Score a model on a corpus as it is, with only the best hypotheses, and with no system acts."""

from pathlib import Path

import typer

from hyst_models.backends.loader import load_tracker
from hyst_models.corpus.io import read_corpus
from hyst_models.scoring.scorer import evaluate


def main(corpus: Path, model: str) -> None:
    tracker = load_tracker(model)
    for name, field, reduce_input in (
        ("As it is", "", None),
        ("1-best", "asr", lambda asr: [max(asr, key=lambda hypothesis: hypothesis.score)]),
        ("System text alone", "system_acts", lambda _: None),
    ):
        dialogues = read_corpus(corpus)
        turns = [
            turn
            for dialogue in dialogues
            for turn in dialogue.turns
            if getattr(turn, field, None) is not None
        ]
        for turn in turns:
            setattr(turn, field, reduce_input(getattr(turn, field)))
        if turns or not field:
            report = evaluate(tracker, dialogues)
            requests = "" if report.requests is None else f", requests {report.requests:.2%}"
            print(f"{name}: joint goal {report.joint_goal:.2%}{requests}")


if __name__ == "__main__":
    typer.run(main)
