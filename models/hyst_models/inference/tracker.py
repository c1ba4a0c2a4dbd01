"""The tracker interface: a pure step, with no session state and no I/O."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

from hyst_models.artifacts.artifact import Artifact
from hyst_models.dialogue.belief import Belief
from hyst_models.dialogue.turn import Turn, join_turns
from hyst_models.errors import InputError
from hyst_models.inference.stages import Stages, run_job
from hyst_models.matching.hints import NO_HINTS, Hints, merge_hints

# How many of the last turns `rebuild_memory` needs.
REBUILD_TURN_COUNT = 30


class Tracker(ABC):
    """Safe to share between threads and sessions.

    `memory` is a small, bounded cache of the dialogue so far, and `b""` before the first turn.
    It means something only to the `version` that created it.
    """

    def __init__(self, artifact: Artifact) -> None:
        self.metadata = artifact.metadata
        self.name = artifact.metadata.name
        self.version = artifact.metadata.version
        self.schema = artifact.schema

    def step(
        self, memory: bytes, belief: Belief, turn: Turn, hints: Hints = NO_HINTS
    ) -> tuple[bytes, Belief]:
        """Track one turn. `hints` are all the session's, this turn's included."""
        return run_job(self.run_stages(memory, belief, turn, hints))

    @abstractmethod
    def run_stages(
        self, memory: bytes, belief: Belief, turn: Turn, hints: Hints
    ) -> Stages[tuple[bytes, Belief]]:
        """Run `step` as a job that pauses before and after each graph."""

    @abstractmethod
    def rebuild_memory(
        self, turns: Sequence[Turn], belief: Belief, hints: Hints = NO_HINTS
    ) -> bytes:
        """Rebuild the memory from the last `REBUILD_TURN_COUNT` turns, which led to `belief`."""

    def check_hints(self, hints: dict[str, list[str]]) -> None:
        """Raise `InputError` for hints that this tracker cannot use."""
        self.schema.check_slots(hints)
        for name, values in hints.items():
            try:
                self.schema.normalizers[name].check_hints(values)
            except ValueError as error:
                raise InputError(f"Invalid hint for {name!r}: {error}.") from error

    def update_hints(self, hints: Hints, turn: Turn) -> Hints:
        """Return `hints` with the turn's merged in. The index is rebuilt only if they change."""
        if not turn.hints:
            return hints
        self.check_hints(turn.hints)
        merged = merge_hints(hints.values, turn.hints)
        return hints if merged == hints.values else Hints(merged)

    def track_dialogue(self, turns: Iterable[Turn]) -> Stages[list[Belief]]:
        """Return one belief for each of `turns`. `run_batches` tracks many dialogues fastest.

        A turn with `continues` is joined to the one before, and the two are tracked as one.
        """
        memory, belief, hints = b"", Belief(), NO_HINTS
        beliefs = []
        # The last turn, with the memory and the belief before it.
        last: tuple[Turn, bytes, Belief] | None = None
        for turn in turns:
            hints = self.update_hints(hints, turn)
            if turn.continues and last:
                first, memory, belief = last
                turn = join_turns(first, turn)
            last = turn, memory, belief
            memory, belief = yield from self.run_stages(memory, belief, turn, hints)
            beliefs.append(belief)
        return beliefs

    def track(self, turns: Iterable[Turn]) -> list[Belief]:
        return run_job(self.track_dialogue(turns))
