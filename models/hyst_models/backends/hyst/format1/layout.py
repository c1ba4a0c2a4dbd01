"""The feature layout of a format 1 network: the embedding row of each feature value.

The layout is read from the artifact's settings, and its defaults are what format 1 was trained
with. It is never derived from an enum in the code, so new code cannot shift a stored model's rows.
"""

from functools import cached_property
from itertools import accumulate

from pydantic import BaseModel, ConfigDict

from hyst_models.artifacts.settings import Settings

_LIST_POSITION_COUNT = 9
_OVERLAP_COUNT = 16
# A slot is unset, set or `dontcare`.
_SLOT_STATUS_COUNT = 3
# Whether each of the two speakers repeated the slot's value.
_REPETITION_COUNT = 4


class FeatureLayout(BaseModel):
    """A tuple of bounds divides a quantity into one more bin than it has entries."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    # Names of `CandidateSource` members. A candidate from any other source is not extracted.
    sources: tuple[str, ...] = (
        "KNOWN",
        "SYNONYM",
        "TYPO",
        "HINT",
        "MISSPELT_HINT",
        "TAGGED",
        "NUMBER",
        "TOTAL",
        "TIME",
        "TIME_IF_AM",
        "TIME_IF_PM",
        "DISJUNCTION",
    )
    tag_probability_bounds: tuple[float, ...] = (0.04, 0.15, 0.4, 0.7, 0.9)
    # For a count, or the hour of a time.
    magnitude_bounds: tuple[int, ...] = (1, 2, 3, 5, 7, 9, 10, 11, 12, 13, 17, 22, 25)
    # In turns.
    age_bounds: tuple[int, ...] = (1, 2, 3, 4, 6, 9)
    # JST scores this many of each slot's values.
    jst_value_count: int = 48

    @cached_property
    def source_indexes(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.sources)}

    @property
    def mention_offsets(self) -> list[int]:
        """The first row of each mention feature. Row 0 is padding.

        The features are the source, the tag probability, the position in a list of names, the
        overlapping spans, the magnitude, and the age with the speaker.
        """
        sizes = (
            len(self.sources),
            len(self.tag_probability_bounds) + 1,
            _LIST_POSITION_COUNT,
            _OVERLAP_COUNT,
            1 + 2 * (len(self.magnitude_bounds) + 1),
        )
        return list(accumulate(sizes, initial=1))

    @property
    def slot_offsets(self) -> list[int]:
        """The first row of each slot feature: status, age, repetition and new mentions."""
        sizes = (_SLOT_STATUS_COUNT, len(self.age_bounds) + 1, _REPETITION_COUNT)
        return list(accumulate(sizes, initial=0))


class Format1Settings(Settings):
    layout: FeatureLayout = FeatureLayout()
