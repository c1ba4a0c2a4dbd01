"""A word-level tracker for ConvLab-3 that runs the model in this process."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from msgspec import to_builtins

from hyst.conversation import Conversation
from hyst.integrations.portable.convlab import BaseDST
from hyst_models.artifacts.artifact import DEFAULT_MODEL
from hyst_models.errors import InputError


class HystDST(BaseDST):
    """`slots` is an ontology's `state`, which sets the names and order of domains and slots."""

    input_error_type = InputError

    def __init__(
        self, model: str | Path = DEFAULT_MODEL, slots: Mapping[str, Iterable[str]] | None = None
    ) -> None:
        self._conversation = Conversation(model)
        super().__init__(self._conversation.tracker.schema.by_name, slots)

    def _reset_dialogue(self) -> None:
        self._conversation.reset()

    def _track_turn(self, turn: dict[str, Any]) -> Mapping[str, Any]:
        answer: dict[str, Any] = to_builtins(self._conversation.turn(**turn))
        return answer
