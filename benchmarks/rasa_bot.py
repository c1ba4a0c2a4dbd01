"""The second baseline: a Rasa 3.6 bot that fills the corpus's slots and keeps them in Redis."""

import json
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import httpx
from environment import Process, create_environment, find_free_port
from load_client import build_request, create_session_id

from hyst_models.corpus.dialogue import Dialogue
from hyst_models.dialogue.turn import Turn
from hyst_training.labels.label_diff import diff_labels

# The weights' values do not change the time that a turn takes, so a short training will do.
_EPOCHS = 20
# Rasa's default pipeline, less the parts that fill no slot.
_PIPELINE = [
    {"name": "WhitespaceTokenizer"},
    {"name": "RegexFeaturizer"},
    {"name": "LexicalSyntacticFeaturizer"},
    {"name": "CountVectorsFeaturizer"},
    {"name": "CountVectorsFeaturizer", "analyzer": "char_wb", "min_ngram": 1, "max_ngram": 4},
    {"name": "DIETClassifier", "epochs": _EPOCHS, "constrain_similarities": True},
    {"name": "EntitySynonymMapper"},
]
# Without a rule, Rasa trains no policy and leaves the slots out of its model.
_RULE = {"rule": "listen", "steps": [{"intent": "other"}, {"action": "action_listen"}]}
_ENV = create_environment(RASA_TELEMETRY_ENABLED="false")


def build_message_requests(turns: Iterable[Turn]) -> list[bytes]:
    """Like `build_turn_requests`. This endpoint fills and returns the slots, and runs no policy."""
    path = f"/conversations/{create_session_id()}/messages?include_events=NONE"
    return [
        build_request("POST", path, {"sender": "user", "text": turn.get_hypotheses()[0][0]})
        for turn in turns
    ]


class RasaBot(Process):
    timeout = 600

    def __init__(self, parent: Path, program: Path, redis_port: int) -> None:
        super().__init__(parent)
        self.port, self._program = find_free_port(), program
        store = {"type": "redis", "url": "127.0.0.1", "port": redis_port}
        self._write("endpoints", {"tracker_store": store})

    def train(self, dialogues: list[Dialogue]) -> None:
        slots = sorted({slot for d in dialogues for turn in d.turns for slot in turn.state or ()})
        examples: dict[str, list[dict[str, str]]] = {"inform": [], "other": []}
        for dialogue in dialogues:
            for text in _annotate_utterances(dialogue):
                examples["inform" if "](" in text else "other"].append({"text": text})
        intents = [{"intent": name, "examples": texts} for name, texts in examples.items()]
        self._write("data", {"nlu": intents, "rules": [_RULE]})
        parts = {"pipeline": _PIPELINE, "policies": [{"name": "RulePolicy"}]}
        self._write("config", {"recipe": "default.v1", "language": "en", **parts})
        slot_definitions = {
            slot: {"type": "text", "mappings": [{"type": "from_entity", "entity": slot}]}
            for slot in slots
        }
        self._write(
            "domain", {"intents": list(examples), "entities": slots, "slots": slot_definitions}
        )
        command = [self._program, "train", "--data", "data.yml"]
        subprocess.run(command, cwd=self.directory, env=_ENV, stdout=sys.stderr, check=True)

    def launch(self) -> None:
        files = [
            "--model",
            self.directory / "models",
            "--endpoints",
            self.directory / "endpoints.yml",
        ]
        address = ["--interface", "127.0.0.1", "--port", str(self.port)]
        self._spawn([self._program, "run", "--enable-api", *files, *address], _ENV)

    def _ready(self) -> bool:
        try:
            return httpx.get(f"http://127.0.0.1:{self.port}/status", trust_env=False).is_success
        except httpx.TransportError:
            return False

    def _write(self, name: str, content: dict[str, object]) -> None:
        # Rasa takes a file for YAML training data only if a line starts with its key.
        lines = [f"{key}: {json.dumps(value)}\n" for key, value in content.items()]
        (self.directory / f"{name}.yml").write_text("".join(['version: "3.1"\n', *lines]))


def _annotate_utterances(dialogue: Dialogue) -> Iterator[str]:
    """Yield each utterance, with each new label that it has verbatim as `[value](slot)`."""
    for turn, labels in zip(dialogue.turns, diff_labels(dialogue), strict=True):
        new = {label[0].lower(): slot for slot, label in labels.items() if label}
        text = re.sub(r"[][(){}]", " ", turn.get_hypotheses()[0][0].lower())
        pattern = "|".join(map(re.escape, new)) or "(?!)"
        yield re.sub(
            rf"\b(?:{pattern})\b", lambda match, new=new: f"[{match[0]}]({new[match[0]]})", text
        )
