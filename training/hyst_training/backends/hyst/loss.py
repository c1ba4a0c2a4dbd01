"""The training loss."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from hyst_models.backends.hyst.features import ACCEPTS_SPANS, ROW_KIND
from hyst_training.backends.hyst.batches import Batch, TurnGroup
from hyst_training.backends.hyst.model import Output
from hyst_training.backends.hyst.targets import GROUP_COUNT, MAIN_GROUP

_TAG_WEIGHT, _ACT_WEIGHT, _REQUEST_WEIGHT = 0.4, 0.5, 0.3
_EPSILON = 1e-20


class Losses(NamedTuple):
    """Each is a mean over the batch's turns."""

    options: Tensor
    tags: Tensor
    acts: Tensor
    requests: Tensor

    @property
    def total(self) -> Tensor:
        auxiliary = _TAG_WEIGHT * self.tags + _ACT_WEIGHT * self.acts
        return self.options + auxiliary + _REQUEST_WEIGHT * self.requests


def compute_losses(outputs: list[Output], batch: Batch[Tensor]) -> Losses:
    sums = [
        (
            _compute_option_loss(output.logits.options, group.targets),
            _compute_tag_loss(output, group),
            _compute_binary_loss(output.logits.acts, group.acts),
            _compute_binary_loss(output.logits.values, group.requests),
        )
        for output, group in zip(outputs, batch.groups, strict=True)
    ]
    turn_count = sum(len(group.acts) for group in batch.groups)
    return Losses(*(torch.stack(each).sum() / turn_count for each in zip(*sums, strict=True)))


def _compute_option_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """Return the negative log of each group's probability against that of its competitors."""
    turns, rows, options, groups = targets.unbind(1)
    probabilities = logits.softmax(-1)
    is_wrong = torch.ones_like(probabilities).index_put_(
        (turns, rows, options), logits.new_zeros(())
    )
    wrong = (probabilities * is_wrong).sum(-1, keepdim=True)
    cells = (turns * logits.shape[1] + rows) * GROUP_COUNT + groups
    chosen = probabilities.flatten().index_select(
        0, (turns * logits.shape[1] + rows) * logits.shape[2] + options
    )
    zeros = logits.new_zeros(wrong.numel() * GROUP_COUNT)
    # An option that the network masks has no probability, so its group may have none.
    is_possible = logits[turns, rows, options].detach() > -5e3
    masses, counts = (
        zeros.index_add(0, cells, each).view(*logits.shape[:2], GROUP_COUNT)[..., MAIN_GROUP:]
        for each in (chosen, is_possible.float())
    )
    keep = functional.pad(masses[..., :1].expand_as(masses[..., 1:]), (1, 0))
    losses = (masses + wrong + keep + _EPSILON).log() - (masses + _EPSILON).log()
    return (losses * (counts > 0)).sum()


def _compute_tag_loss(output: Output, group: TurnGroup[Tensor]) -> Tensor:
    accepts_spans = group.features[0][..., ROW_KIND] % 2 == ACCEPTS_SPANS
    is_scored = output.matches.is_valid_span.flatten(1)[:, None] & accepts_spans[..., None]
    labels = torch.where(is_scored & group.has_tags[:, None, None], 0, -1)
    turns, rows, spans, values = group.tags.unbind(1)
    labels[turns, rows, spans] = values
    return _compute_binary_loss(output.matches.tags.flatten(2), labels)


def _compute_binary_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """A label of -1 is left out."""
    losses = functional.softplus(torch.where(labels == 1, -logits, logits))
    return (losses * (labels >= 0)).sum()
