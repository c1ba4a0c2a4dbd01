"""A word-level tracker for ConvLab-3 that calls a hyst service."""

from __future__ import annotations

import re
import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from typing import Any

from .service import AdapterError, Service, encode_path_segment

# The `state` of ConvLab's MultiWOZ 2.1 ontology. Its policies read slots by position.
_MULTIWOZ_STATE = {
    "attraction": "type,name,area",
    "hotel": "name,area,parking,price range,stars,internet,type,book stay,book day,book people",
    "restaurant": "food,price range,name,area,book time,book day,book people",
    "taxi": "leave at,destination,departure,arrive by",
    "train": "leave at,destination,day,arrive by,departure,book people",
    "hospital": "department",
}
_SPACED_NAMES = (
    "arrive by,book day,book people,book stay,book time,entrance fee,leave at,price range,train id"
)
_GENERAL_ACTS = {"thank": "thank", "goodbye": "bye"}


class BaseDST(ABC):
    """The methods of ConvLab's `DST`. A subclass tracks the turns."""

    input_error_type: type[Exception] = AdapterError

    def __init__(
        self, slot_names: Iterable[str], slots: Mapping[str, Iterable[str]] | None
    ) -> None:
        self._slot_names = [*slot_names]
        self._tracked_turns: list[dict[str, Any]] = []
        self._answer: Mapping[str, Any] = {}
        multiwoz = _index_slots({key: names.split(",") for key, names in _MULTIWOZ_STATE.items()})
        is_multiwoz = multiwoz.keys() >= set(map(_compute_key, self._slot_names))
        self._positions = multiwoz if slots is None and is_multiwoz else _index_slots(slots or {})
        self._spaced_names = {_compute_key(name): name for name in _SPACED_NAMES.split(",")}
        self.init_session()

    @abstractmethod
    def _reset_dialogue(self) -> None: ...

    @abstractmethod
    def _track_turn(self, turn: dict[str, Any]) -> Mapping[str, Any] | None:
        """Return the answer as JSON, or None if the earlier turns must be tracked again."""

    def init_session(self) -> None:
        self._discard_turns()
        self.state: dict[str, Any] = {
            "user_action": [],
            "system_action": [],
            "belief_state": self._nest_state({}),
            "booked": {},
            "request_state": {},
            "terminated": False,
            "history": [],
            "turns_tracked": 0,
        }

    def update(self, action: str) -> dict[str, Any]:
        """Track what the user said. The assistant's words come from `state["history"]`."""
        if not isinstance(action, str):
            raise self.input_error_type(
                "HystDST reads text, not acts. Give the PipelineAgent `nlu=None`."
            )
        history = self.state["history"]
        turns = _convert_history(history)
        # ConvLab's agents have already put this utterance in the history. Other callers have not.
        if len(turns) <= self.state["turns_tracked"] or turns[-1]["user"] != action:
            history = [*history, ["user", action]]
            turns = _convert_history(history)
        answer = self._track_turns(turns)
        informs = [
            ["inform", *self._locate_slot(name), change["to"]]
            for name, change in answer["changed"].items()
            if change["to"] is not None
        ]
        requests = [["request", *self._locate_slot(name), "?"] for name in answer["requested"]]
        general = [
            [_GENERAL_ACTS[act], "general", "", ""]
            for act in answer["acts"]
            if act in _GENERAL_ACTS
        ]
        for _, domain, slot, _ in requests:
            self.state["request_state"].setdefault(domain, {}).setdefault(slot, 0)
        self.state.update(
            belief_state=self._nest_state(answer["state"]),
            user_action=informs + requests + general,
            history=history,
            turns_tracked=len(turns),
        )
        return self.state

    def update_turn(self, sys_utt: str | None, user_utt: str) -> dict[str, Any]:
        if sys_utt is not None:
            self.state["history"].append(["sys", sys_utt])
        return self.update(user_utt)

    def to_cache(self) -> dict[str, Any]:
        return deepcopy(self.state)

    def from_cache(self, state: dict[str, Any]) -> None:
        self.state = deepcopy(state)

    def _discard_turns(self) -> None:
        self._tracked_turns = []
        self._reset_dialogue()

    def _track_turns(self, turns: list[dict[str, Any]]) -> Mapping[str, Any]:
        # ConvLab can replace `state`, so its history is authoritative and the session is a cache.
        if turns[: len(self._tracked_turns)] != self._tracked_turns:
            self._discard_turns()
        for _ in range(2):
            for turn in turns[len(self._tracked_turns) :]:
                if (answer := self._track_turn(turn)) is None:
                    self._discard_turns()
                    break
                self._answer = answer
                self._tracked_turns.append(turn)
            else:
                return self._answer
        raise AdapterError("The session expired during its replay. Increase --session-ttl.")

    def _locate_slot(self, name: str) -> tuple[str, str]:
        """Return ConvLab's domain and slot for one of the model's names."""
        domain, slot = name.split("-", 1) if "-" in name else ("", name)
        return self._positions.get(_compute_key(name), (domain, self._spaced_names.get(slot, slot)))

    def _nest_state(self, state: Mapping[str, str]) -> dict[str, dict[str, str]]:
        nested: dict[str, dict[str, str]] = {}
        for domain, slot in self._positions.values():
            nested.setdefault(domain, {})[slot] = ""
        for name in self._slot_names:
            domain, slot = self._locate_slot(name)
            nested.setdefault(domain, {})[slot] = state.get(name, "")
        return nested


class HystDST(BaseDST):
    """`model` is a name that the service offers. `slots` is an ontology's `state`."""

    def __init__(
        self,
        url: str | None = None,
        model: str | None = None,
        slots: Mapping[str, Iterable[str]] | None = None,
        api_key: str | None = None,
    ) -> None:
        self._service = Service(url, api_key)
        self._model = model or self._service.send_request("GET", "/models")["default"]
        info = self._service.send_request("GET", f"/models/{encode_path_segment(self._model)}")
        self._path = ""
        self._revision: str | None = None
        super().__init__([slot["name"] for slot in info["slots"]], slots)

    def _reset_dialogue(self) -> None:
        if self._revision:
            self._service.send_request("DELETE", self._path)
        # A new id each time, since ConvLab's samplers fork with a copy of this object.
        self._path, self._revision = f"/sessions/convlab-{uuid.uuid4().hex}", None

    def _track_turn(self, turn: dict[str, Any]) -> Mapping[str, Any] | None:
        body = {**turn, "model": self._model}
        try:
            answer: dict[str, Any] = self._service.send_request(
                "POST", f"{self._path}/turns", body, uuid.uuid4().hex, self._revision
            )
        except AdapterError as error:
            # The session expired, or a copy of this object wrote to it.
            if error.status == 412:
                return None
            raise
        self._revision = answer["revision"]
        return answer


def _compute_key(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def _index_slots(slots: Mapping[str, Iterable[str]]) -> dict[str, tuple[str, str]]:
    return {
        _compute_key(domain + slot): (domain, slot)
        for domain, names in slots.items()
        for slot in names
    }


def _convert_history(history: Iterable[Sequence[Any]]) -> list[dict[str, Any]]:
    """Return the bodies of the turns in ConvLab's history."""
    turns: list[dict[str, Any]] = []
    system: dict[str, Any] = {}
    previous_speaker = ""
    for speaker, content in history:
        if speaker in ("user", "usr"):
            # `Environment` logs each exchange twice: first as "user", then as "usr".
            is_copy = (previous_speaker, speaker) == ("user", "usr") and turns[-1][
                "user"
            ] == content
            if not is_copy:
                turns.append({"user": content, **system})
            system, previous_speaker = {}, speaker
        elif not isinstance(content, str):
            # An agent with no NLG answers in acts.
            system["system_acts"] = [
                {"act": act, "slot": slot or None, "value": str(value).strip("?") or None}
                for act, _, slot, value in content
            ]
        elif content != "null":
            system["system"] = f"{system.get('system', '')} {content}".strip()
    return turns
