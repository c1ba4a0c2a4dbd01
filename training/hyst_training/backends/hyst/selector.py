"""The second stage of the heads: each row's choice, given the belief and the mentions.

Shapes are as in `matcher`, with M mentions.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from hyst_models.backends.hyst.features import (
    ACCEPTS_SPANS,
    BARRED,
    FIXED_COUNT,
    HELD,
    HELD_VALUE,
    IS_DIALOGUE,
    KEEP,
    MENTION_FEATURE_COUNT,
    RELATION_COUNT,
    REQUEST,
    ROW_FEATURE_COUNT,
    ROW_KIND,
    ROW_PREVIOUS,
    ROW_STATUS,
)
from hyst_models.dialogue.belief import USER_ACTS
from hyst_training.backends.hyst.layers import Linear, gather_rows, get_mask_bias
from hyst_training.backends.hyst.matcher import (
    FEATURE_GAIN,
    HEAD_COUNT,
    SIMILARITY_COUNT,
    STATISTIC_COUNT,
    FeatureEmbedding,
    Matches,
    Padding,
    RowLayer,
    SchemaTensors,
    SpanScorer,
    create_feed_forward,
    expand_spans,
    mask_logits,
)

_LAYER_COUNT = 2
_KEY_WIDTH = 128
_MAX_DEFICIT = 10.0
# A mention's affinity to a row, and that affinity less the best among the rows that can take it.
_AFFINITY_COUNT = 2


class FeatureTensors(NamedTuple):
    """`Features`, for N turns."""

    row_features: Tensor
    mention_features: Tensor
    value_features: Tensor
    relations: Tensor
    copies: Tensor


class Logits(NamedTuple):
    options: Tensor  # [N, R, FIXED_COUNT + V + M + R + L * MAX_SPAN_TOKENS]
    acts: Tensor  # [N, len(USER_ACTS)]
    values: Tensor  # [N, V]: of which only the requests are read


class ValueScorer(nn.Module):
    """JST: each closed value attends to the turn, and is scored against its row."""

    def __init__(self, encoder_width: int, width: int) -> None:
        super().__init__()
        self.projection = Linear(encoder_width, _KEY_WIDTH)
        self.norm = nn.LayerNorm(_KEY_WIDTH)
        self.features = FeatureEmbedding(1, _KEY_WIDTH)
        self.from_statistics = Linear(STATISTIC_COUNT, _KEY_WIDTH)
        self.from_row = Linear(width, 2 * _KEY_WIDTH)
        self.key_value = Linear(width, 2 * _KEY_WIDTH)
        self.attention_bias = Linear(SIMILARITY_COUNT, 1)
        self.output = nn.Sequential(Linear(6 * _KEY_WIDTH, width), nn.ReLU(), Linear(width, 1))
        with torch.no_grad():
            self.attention_bias.weight.fill_(0.5)

    def embed(self, embeddings: Tensor) -> Tensor:
        output: Tensor = self.norm(self.projection(embeddings.float()))
        return output

    def forward(
        self,
        values: Tensor,  # [N, V, _KEY_WIDTH]: from `embed`
        rows: Tensor,
        value_rows: Tensor,
        value_features: Tensor,
        matches: Matches,
        padding: Padding | None,
    ) -> Tensor:
        row_query, row = gather_rows(self.from_row(rows), value_rows).chunk(2, -1)
        key, content = self.key_value(matches.tokens).chunk(2, -1)
        state = self.features(value_features[..., None]) + self.from_statistics(
            matches.value_statistics
        )
        logits = (values + row_query) @ key.transpose(1, 2) * _KEY_WIDTH**-0.5
        logits = logits + self.attention_bias(matches.value_similarities)[..., 0]
        if padding:
            logits = logits + get_mask_bias(padding.tokens)[:, None]
        attended = logits.softmax(-1) @ content
        user = self.embed(matches.pooled[:, 1:])
        parts = [values + state, attended, row, values * attended, values * row, values * user]
        scores: Tensor = self.output(torch.cat(parts, -1))[..., 0]
        return 2 * scores


class Selector(nn.Module):
    def __init__(self, encoder_width: int, width: int, mention_width: int) -> None:
        super().__init__()
        self.row_features = FeatureEmbedding(ROW_FEATURE_COUNT, width)
        self.mention_features = FeatureEmbedding(MENTION_FEATURE_COUNT, width)
        self.from_vector = Linear(mention_width, width)
        # A mention learns which rows hold it, and a row learns how its value was mentioned.
        self.from_holders, self.from_held = Linear(width, width), Linear(width, width)
        self.from_held_value = Linear(_KEY_WIDTH, width)
        self.mention_layer = create_feed_forward(width, width)
        self.mention_norm, self.row_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.pair_width = RELATION_COUNT + _AFFINITY_COUNT
        self.from_pairs = Linear(2 * self.pair_width, width)
        self.token_bias = Linear(2 * SIMILARITY_COUNT + 1, _LAYER_COUNT * HEAD_COUNT)
        self.mention_bias = Linear(self.pair_width, _LAYER_COUNT * HEAD_COUNT)
        self.layers = nn.ModuleList(RowLayer(width) for _ in range(_LAYER_COUNT))

        # From each row: the queries for mentions and for copies, its key as the source of a copy,
        # and the logits of the fixed operations, of the pair features, of copies and of spans.
        self.output_sizes = [*[_KEY_WIDTH] * 3, FIXED_COUNT, self.pair_width, 1, 1, 1]
        self.output = Linear(width, sum(self.output_sizes))
        self.mention_keys = Linear(width, _KEY_WIDTH)
        self.spans = SpanScorer(width)
        self.values = ValueScorer(encoder_width, width)
        self.acts = nn.Sequential(
            Linear(2 * width, width), nn.ReLU(), Linear(width, len(USER_ACTS))
        )
        with torch.no_grad():
            fixed = 3 * _KEY_WIDTH
            self.output.bias[fixed + KEEP] = 5
            self.output.bias[fixed + FIXED_COUNT + RELATION_COUNT :][:_AFFINITY_COUNT] = 0.5
            self.output.bias[-2:] = torch.tensor([3, -0.5])
            self.mention_bias.weight[:, RELATION_COUNT:] = 0.3
            self.token_bias.weight[::2, -1] = 0.5

    def forward(
        self,
        matches: Matches,
        schema: SchemaTensors,
        features: FeatureTensors,
        vectors: Tensor,  # [N, M, W + R]
        padding: Padding | None,
    ) -> Logits:
        row_features, mention_features, value_features, relations, copies = features
        device = vectors.device
        mention_width = self.from_vector.in_features
        accepts_spans = row_features[..., ROW_KIND] % 2 == ACCEPTS_SPANS
        row_numbers = torch.arange(relations.shape[1], device=device)
        is_own_value = (schema.value_rows[:, None] == row_numbers[:, None]) & (
            value_features[:, None] < REQUEST
        )

        # A summary is barred from every row, and its affinity says which row was asked about.
        is_summary = (mention_features[..., 0] == 0)[:, None]
        is_compared = (relations != BARRED) | is_summary
        if padding:
            is_compared = is_compared & padding.rows[..., None] & padding.mentions[:, None]
        affinities = torch.where(is_compared, vectors[..., mention_width:].transpose(1, 2), -1.0)
        relative = affinities - affinities.amax(1, keepdim=True)
        is_relation = relations[..., None] == torch.arange(RELATION_COUNT, device=device)
        pairs = torch.cat(
            [is_relation.float(), FEATURE_GAIN * torch.stack([affinities, relative], -1)], -1
        )  # [N, R, M, pair_width]

        held = (relations == HELD).float()
        held_by_mention = held / held.sum(1, keepdim=True).clamp(min=1)
        held_by_row = held / held.sum(2, keepdim=True).clamp(min=1)
        mentions = (
            self.from_vector(vectors[..., :mention_width])
            + self.mention_features(mention_features)
            + held_by_mention.transpose(1, 2) @ self.from_holders(matches.rows) * 0.3
        )
        mentions = self.mention_norm(mentions + self.mention_layer(mentions))
        values = self.values.embed(schema.value_embeddings)
        held_values = (is_own_value & (value_features[:, None] == HELD_VALUE)).float()
        # The last column is twice the age, plus the speaker: below 2 for this turn's mentions.
        is_current = (mention_features[..., -1] < 2)[:, None]
        if padding:
            is_current = is_current & padding.mentions[:, None]
        current_pairs = [
            torch.where((is_current & is_kind)[..., None], pairs, -FEATURE_GAIN).amax(2)
            for is_kind in (is_summary, ~is_summary)
        ]
        rows = (
            matches.rows
            + self.row_features(row_features)
            + self.from_held(held_by_row @ mentions)
            + self.from_held_value(held_values @ values)
            + self.from_pairs(torch.cat(current_pairs, -1))
        )

        is_span = matches.is_valid_span[:, None] & accepts_spans[..., None, None]
        tags = mask_logits(-functional.softplus(-matches.tags), is_span)
        tagged = FEATURE_GAIN * tags.amax(-1, keepdim=True).exp()
        token_bias = self.token_bias(torch.cat([matches.row_similarities, tagged], -1))
        bias, row_bias = torch.cat([token_bias, self.mention_bias(pairs)], 2), None
        if padding:
            is_source = torch.cat([padding.tokens, padding.mentions], 1)
            bias = bias + get_mask_bias(is_source)[:, None, :, None]
            row_bias = get_mask_bias(padding.rows)[:, None, None]
        sources = torch.cat([matches.tokens, mentions], 1)
        for layer, layer_bias in zip(self.layers, torch.split(bias, HEAD_COUNT, -1), strict=True):
            rows = layer(rows, sources, layer_bias, row_bias)
        rows = self.row_norm(rows)

        outputs = self.output(rows).float().split(self.output_sizes, -1)
        mention_query, copy_query, copy_key, fixed, by_pair, copy_bias, *by_span = outputs
        scale = _KEY_WIDTH**-0.5
        mention_logits = mention_query @ self.mention_keys(mentions).transpose(1, 2) * scale
        mention_logits = mention_logits + (pairs * by_pair[:, :, None]).sum(-1)
        copy_logits = copy_query @ copy_key.transpose(1, 2) * scale + copy_bias
        starts, ends = self.spans(rows, matches.tokens, None)
        span_bias, competition = by_span
        # A span is less likely to be a row's value if another row tags it more strongly.
        deficits = (tags - tags.amax(1, keepdim=True)).clamp(min=-_MAX_DEFICIT)
        span_logits = (starts + span_bias)[..., None] + expand_spans(ends) + tags
        span_logits = span_logits + deficits * competition[..., None].sigmoid()
        value_logits = self.values(
            values, rows, schema.value_rows, value_features, matches, padding
        )
        is_slot = row_features[..., ROW_KIND] != IS_DIALOGUE
        can_clear, can_revert = (
            row_features[..., ROW_STATUS] > 0,
            row_features[..., ROW_PREVIOUS] > 0,
        )
        is_fixed = torch.stack([is_slot | ~is_slot, can_clear, is_slot, can_revert], -1)
        options = [
            mask_logits(fixed, is_fixed),
            mask_logits(value_logits[:, None], is_own_value),
            mask_logits(mention_logits, relations != BARRED),
            mask_logits(copy_logits, copies > 0),
            span_logits.flatten(2),
        ]
        acts = self.acts(torch.cat([rows[:, :1], matches.tokens[:, :1]], -1))[:, 0]
        return Logits(torch.cat(options, -1), acts.float(), value_logits.float())
