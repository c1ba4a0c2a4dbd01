"""How well confidence separates correct values from incorrect ones."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from statistics import fmean

from hyst_models.scoring.report import Bin, compute_ratio

BIN_COUNT = 10

# A value's confidence, and whether the value is correct.
type Outcome = tuple[float, bool]


def compute_bins(outcomes: Sequence[Outcome]) -> list[Bin]:
    groups: list[list[Outcome]] = [[] for _ in range(BIN_COUNT)]
    for confidence, is_correct in outcomes:
        groups[min(int(confidence * BIN_COUNT), BIN_COUNT - 1)].append((confidence, is_correct))
    return [
        Bin(
            low=index / BIN_COUNT,
            high=(index + 1) / BIN_COUNT,
            count=len(group),
            confidence=fmean(confidence for confidence, _ in group) if group else None,
            accuracy=fmean(is_correct for _, is_correct in group) if group else None,
        )
        for index, group in enumerate(groups)
    ]


def compute_calibration_error(bins: Sequence[Bin]) -> float | None:
    """Return the expected calibration error."""
    error = sum(each.count * abs((each.accuracy or 0) - (each.confidence or 0)) for each in bins)
    return compute_ratio(error, sum(each.count for each in bins))


def compute_auroc(outcomes: Sequence[Outcome]) -> float | None:
    """Return the probability that a correct value outranks an incorrect one. A tie counts half."""
    incorrect = sorted(confidence for confidence, is_correct in outcomes if not is_correct)
    doubled_ranks = [
        bisect_left(incorrect, confidence) + bisect_right(incorrect, confidence)
        for confidence, is_correct in outcomes
        if is_correct
    ]
    return compute_ratio(sum(doubled_ranks), 2 * len(doubled_ranks) * len(incorrect))
