"""Examples as padded arrays. Worker processes build these, and they need no torch.

Shapes: B dialogues with N turns in all, L tokens, R rows, V closed values, M mentions and
U keywords.
"""

from collections.abc import Callable, Sequence
from itertools import accumulate, chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hyst_models.backends.hyst.features import FIXED_COUNT, REQUEST, UNUSED
from hyst_models.dialogue.belief import USER_ACTS
from hyst_training.backends.hyst.examples import DialogueExample, TurnExample

type Array = NDArray[Any]


class Texts[T](NamedTuple):
    """Token sequences, concatenated, with the fields of the encoder's `Layout`."""

    ids: T
    token_features: T
    grid: T
    is_present: T
    cells: T


class TurnGroup[T](NamedTuple):
    """Turns of similar lengths, so that little of their grid is padding."""

    texts: Texts[T]
    boundaries: T  # [N, L]
    dialogue_indexes: T  # [N]
    features: tuple[T, ...]  # the fields of `Features`
    # [N, M]: each mention's first and last token, among the cells of all the groups' grids.
    first_cells: T
    last_cells: T
    is_mention: T  # [N, M]
    targets: T  # [targets, 4]: turn, row, option and group
    tags: T  # [tags, 4]: turn, row, span number and label
    has_tags: T  # [N]
    acts: T  # [N, len(USER_ACTS)]: 1, 0, or -1 if not labelled
    requests: T  # [N, V]: likewise


class Batch[T](NamedTuple):
    groups: tuple[TurnGroup[T], ...]
    queries: tuple[Texts[T], ...]  # each distinct text once
    row_queries: T  # [B, R]
    value_queries: T  # [B, V]
    keyword_ids: T  # [B, U]
    row_keywords: T
    value_keywords: T
    value_rows: T
    is_row: T  # [B, R]


def map_arrays(batch: Any, function: Callable[[Any], Any]) -> Any:
    """Apply `function` to each array of a `Batch`."""
    if not isinstance(batch, tuple):
        return function(batch)
    fields = [map_arrays(field, function) for field in batch]
    return tuple(fields) if type(batch) is tuple else type(batch)(*fields)


def collate(dialogues: Sequence[DialogueExample], group_count: int = 1) -> Batch[Array]:
    """More groups mean less padding, which suits a CPU, and more kernels, which slow a GPU."""
    texts = sorted({text for dialogue in dialogues for text in dialogue.queries.texts})
    text_groups = _group_by_length(texts, list(map(len, texts)), group_count)
    query_indexes = {text: index for index, text in enumerate(chain(*text_groups))}
    rows, values = list[tuple[Array, Array]](), list[tuple[Array, Array]]()
    for dialogue in dialogues:
        indexes = np.array([query_indexes[text] for text in dialogue.queries.texts])
        row_count = len(indexes) - len(dialogue.value_rows)
        rows.append((indexes[:row_count], dialogue.queries.keywords[:row_count]))
        values.append((indexes[row_count:], dialogue.queries.keywords[row_count:]))
    is_row = _mark_present([len(indexes) for indexes, _ in rows])

    positions = [(d, t) for d, each in enumerate(dialogues) for t in range(len(each.turns))]
    lengths = {(d, t): len(dialogues[d].turns[t].tokens.ids) for d, t in positions}
    groups = _group_by_length(positions, list(lengths.values()), group_count)
    cells, cell_count = dict[tuple[int, int], int](), 0
    for group in groups:
        for position in group:
            cells[position] = cell_count
            cell_count += lengths[group[-1]]
    return Batch(
        tuple(
            _collate_turns([(d, dialogues[d].turns[t]) for d, t in group], cells, is_row.shape[1])
            for group in groups
        ),
        tuple(_concatenate(group, [[0] * len(text) for text in group]) for group in text_groups),
        _pad([indexes for indexes, _ in rows]),
        _pad([indexes for indexes, _ in values]),
        _pad([dialogue.queries.keyword_ids for dialogue in dialogues]),
        _pad([keywords for _, keywords in rows]),
        _pad([keywords for _, keywords in values]),
        _pad([dialogue.value_rows for dialogue in dialogues]),
        is_row,
    )


def _group_by_length[T](items: list[T], lengths: list[int], group_count: int) -> list[list[T]]:
    """Sort `items` by length, and split them into groups with equal sums of squared lengths."""
    order = np.argsort(lengths, kind="stable")
    totals = np.cumsum(np.square(lengths)[order])
    cuts = np.searchsorted(totals, totals[-1] * np.arange(1, group_count) / group_count)
    return [[items[index] for index in part] for part in np.split(order, cuts) if len(part)]


def _collate_turns(
    owned_turns: list[tuple[int, TurnExample]], cells: dict[tuple[int, int], int], row_count: int
) -> TurnGroup[Array]:
    """`cells` has each turn's first cell, by the indexes of its dialogue and of the turn."""
    turns = [turn for _, turn in owned_turns]
    features = [turn.features for turn in turns]
    mention_cells = _pad(
        [
            [
                (cells[owner, index] + first, cells[owner, index] + last)
                for index, first, last in turn.mention_tokens
            ]
            for owner, turn in owned_turns
        ]
    )
    value_features = _pad([each.value_features for each in features], fill=UNUSED)
    sizes = [0, FIXED_COUNT, value_features.shape[1], mention_cells.shape[1], row_count]
    offsets = list(accumulate(sizes))
    targets = [
        (index, row, offsets[section] + option, group)
        for index, turn in enumerate(turns)
        for row, section, option, group in turn.targets
    ]
    tags = [(index, *tag) for index, turn in enumerate(turns) for tag in turn.tags or ()]
    requests = np.full(value_features.shape, -1)
    for index, turn in enumerate(turns):
        if turn.requested is not None:
            requests[index, value_features[index] == REQUEST] = 0
            requests[index, turn.requested] = 1
    unlabelled_acts = (-1,) * len(USER_ACTS)
    return TurnGroup(
        _concatenate(
            [turn.tokens.ids for turn in turns], [turn.tokens.token_features for turn in turns]
        ),
        _pad([turn.boundaries for turn in turns]),
        np.array([owner for owner, _ in owned_turns]),
        (
            _pad([each.row_features for each in features], (row_count, 0)),
            _pad([each.mention_features for each in features]),
            value_features,
            _pad([each.relations for each in features], (row_count, 0)),
            _pad([each.copies for each in features], (row_count, row_count)),
        ),
        mention_cells[..., 0],
        mention_cells[..., 1],
        _mark_present([len(turn.mention_tokens) for turn in turns]),
        np.array(targets, np.int64).reshape(-1, 4),
        np.array(tags, np.int64).reshape(-1, 4),
        np.array([turn.tags is not None for turn in turns]),
        np.array([turn.acts or unlabelled_acts for turn in turns], np.int64),
        requests,
    )


def _pad(arrays: Sequence[ArrayLike], min_shape: Sequence[int] = (0,), fill: int = 0) -> Array:
    converted = list(map(np.asarray, arrays))
    shape = np.maximum(np.max([array.shape for array in converted], 0), min_shape)
    padded = np.full((len(converted), *shape), fill)
    for target, array in zip(padded, converted, strict=True):
        target[tuple(map(slice, array.shape))] = array
    return padded


def _mark_present(lengths: list[int]) -> Array:
    return np.arange(max(lengths)) < np.array(lengths)[:, None]


def _concatenate(ids: Sequence[Any], token_features: Sequence[Any]) -> Texts[Array]:
    is_present = _mark_present(list(map(len, ids)))
    cells = np.flatnonzero(is_present)
    grid = np.zeros(is_present.shape, np.int64)
    grid.flat[cells] = np.arange(len(cells))
    flat_ids, flat_features = (
        np.fromiter(chain.from_iterable(each), np.int64) for each in (ids, token_features)
    )
    return Texts(flat_ids, flat_features, grid, is_present, cells)
