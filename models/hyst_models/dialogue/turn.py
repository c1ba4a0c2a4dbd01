"""A turn: the tracker's input. Requests and corpus lines share this type and its limits."""

from datetime import UTC, datetime
from typing import Annotated, Self
from zoneinfo import ZoneInfo

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, field_validator, model_validator

from hyst_models.errors import InputError

MAX_UTTERANCE = 4000
MAX_HYPOTHESES = 32
MAX_ACTS = 64
MAX_VALUE = 256
MAX_HINTS = 50_000
# Date arithmetic from a `now` in these years cannot overflow.
_NOW_YEARS = range(1900, 3000)

Utterance = Annotated[str, Field(max_length=MAX_UTTERANCE)]
Name = Annotated[str, Field(min_length=1, max_length=MAX_VALUE)]


class Hypothesis(BaseModel):
    """One entry of a speech recogniser's N-best list."""

    model_config = ConfigDict(extra="forbid")

    text: Utterance
    score: float = Field(ge=0, le=1, description="The hypothesis's probability.")


class Act(BaseModel):
    """One of the assistant's dialogue acts, such as `request(food)`."""

    model_config = ConfigDict(extra="forbid")

    act: Name
    slot: Name | None = None
    value: Annotated[str, Field(max_length=MAX_VALUE)] | None = None


class Turn(BaseModel):
    """What the assistant said, and what the user answered."""

    model_config = ConfigDict(extra="forbid")

    user: Utterance | None = Field(
        default=None, description="What the user said. Empty means silence."
    )
    asr: list[Hypothesis] | None = Field(
        default=None,
        min_length=1,
        max_length=MAX_HYPOTHESES,
        description="An N-best list, for `user`.",
    )
    system: Utterance | None = Field(
        default=None, description="What the assistant said just before."
    )
    system_acts: list[Act] | None = Field(
        default=None, max_length=MAX_ACTS, description="The same, as dialogue acts."
    )
    hints: dict[str, Annotated[list[Name], Field(max_length=MAX_HINTS)]] | None = Field(
        default=None, description="Values that the caller knows of, by slot. Kept for the session."
    )
    now: AwareDatetime | None = Field(
        default=None, description="When the turn was said. Dates are resolved against it."
    )
    continues: bool | None = Field(
        default=False,
        exclude_if=lambda value: not value,
        description="Join this text to the last turn's, and track the two as one turn.",
    )

    @field_validator("now")
    @classmethod
    def _check_year(cls, now: datetime | None) -> datetime | None:
        if now and now.year not in _NOW_YEARS:
            raise ValueError(f"give a year from {_NOW_YEARS[0]} to {_NOW_YEARS[-1]}")
        return now

    @model_validator(mode="after")
    def _check_user_or_asr(self) -> Self:
        if (self.user is None) == (self.asr is None):
            raise ValueError("give exactly one of `user` (text) and `asr` (an N-best list)")
        return self

    def get_system_text(self) -> str:
        """Return `system` or, if it is blank, `system_acts` as text."""
        if self.system and not self.system.isspace():
            return self.system
        return " ".join(
            " ".join(filter(None, (act.act, act.slot, act.value))).replace("_", " ")
            + ("?" if act.value is None else ".")
            for act in self.system_acts or ()
        )

    def get_hypotheses(self, sharpness: float = 1.0) -> list[tuple[str, float]]:
        """Return the distinct hypotheses, best first, with weights summing to 1.

        The weights follow the scores raised to the power `sharpness`.
        """
        if self.asr is None:
            return [(self.user or "", 1.0)]
        scores: dict[str, float] = {}
        for hypothesis in self.asr:
            scores[hypothesis.text] = scores.get(hypothesis.text, 0) + hypothesis.score
        scores = {text: score**sharpness for text, score in scores.items()}
        total = sum(scores.values())
        if not total:
            return [(text, 1 / len(scores)) for text in scores]
        return sorted(((t, s / total) for t, s in scores.items() if s), key=lambda pair: -pair[1])


def join_turns(first: Turn, second: Turn) -> Turn:
    """Return the one turn that results when `second` continues `first`.

    Two N-best lists give their most probable combinations, as many as the longer list has.
    `system` and `system_acts` that `second` repeats are not duplicated.
    """
    left, right = first.get_hypotheses(), second.get_hypotheses()
    pairs = [(_join_texts(a, b), p * q) for a, p in left for b, q in right]
    pairs = sorted(pairs, key=lambda pair: -pair[1])[: max(len(left), len(right))]
    system = first.system
    if second.system and not (system or "").endswith(second.system):
        system = _join_texts(system or "", second.system)
    acts = first.system_acts or []
    acts = acts + [act for act in second.system_acts or () if act not in acts]
    length = max(len(system or ""), *(len(text) for text, _ in pairs))
    if length > MAX_UTTERANCE or len(acts) > MAX_ACTS:
        raise InputError(
            f"Joined to the last turn, this turn has over {MAX_UTTERANCE:,} characters or over "
            f"{MAX_ACTS} system acts. Send it without `continues`."
        )
    has_asr = bool(first.asr or second.asr)
    return Turn(
        user=None if has_asr else pairs[0][0],
        asr=[Hypothesis(text=text, score=score) for text, score in pairs] if has_asr else None,
        system=system,
        system_acts=acts or None,
        hints={**(first.hints or {}), **(second.hints or {})} or None,
        now=second.now or first.now,
    )


def _join_texts(first: str, second: str) -> str:
    """Concatenate, adding a space unless there is one. Offsets into `first` stay valid."""
    needs_space = first[-1:].strip() and second[:1].strip()
    return f"{first} {second}" if needs_space else first + second


def stamp_turn(turn: Turn, timezone: str | None) -> Turn:
    """Return `turn` with `now` set, by default from the clock in `timezone` or in UTC."""
    if turn.now:
        return turn
    now = datetime.now(ZoneInfo(timezone) if timezone else UTC).replace(microsecond=0)
    return turn.model_copy(update={"now": now})
