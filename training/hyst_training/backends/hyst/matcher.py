"""The first stage of the heads: what a turn says about each row, whatever the belief is.

Shapes: N turns, L tokens, R rows, V closed values, U keywords, E the encoder's width, D the
heads' width, and W the width of a mention's vector.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from hyst_models.backends.hyst.features import BLOCK_SIZE, ROW_KIND
from hyst_models.backends.hyst.network import KEYWORD_SCALE
from hyst_models.backends.hyst.spans import CAN_END, CAN_START, MAX_SPAN_TOKENS
from hyst_models.backends.hyst.tokenizer import SHAPE_COUNT
from hyst_training.backends.hyst.layers import MASKED, Linear, attend, gather_rows, get_mask_bias

HEAD_COUNT = 4
# A token's similarity to a query: to its name's keywords and to its description's, both from
# frozen embeddings that training cannot erase, and between their encodings.
SIMILARITY_COUNT = 3
# The maximum and the mean of each, over each speaker's text.
STATISTIC_COUNT = 4 * SIMILARITY_COUNT
# An affinity is stored as the tanh of its logit divided by this.
AFFINITY_SCALE = 8.0
# The weight of a feature in the range -1 to 1 would take too many steps to grow without this.
FEATURE_GAIN = 4.0
# A span's ends see the similarities of this many tokens on each side.
_CONTEXT = 5


class SchemaTensors(NamedTuple):
    keyword_vectors: Tensor  # [N, U, E]
    row_embeddings: Tensor  # [N, R, E]
    row_keywords: Tensor  # [N, R, 2, KEYWORD_COUNT]
    value_embeddings: Tensor  # [N, V, E]
    value_keywords: Tensor  # [N, V, 2, KEYWORD_COUNT]
    value_rows: Tensor  # [N, V]


class TurnTensors(NamedTuple):
    hidden: Tensor  # [N, L, E]
    words: Tensor  # [N, L, E]
    token_features: Tensor  # [N, L]
    boundaries: Tensor  # [N, L]


class Padding(NamedTuple):
    """Which entries of a batch are real. A served turn has no padding."""

    tokens: Tensor
    rows: Tensor
    mentions: Tensor


class Matches(NamedTuple):
    tokens: Tensor  # [N, L, D]
    rows: Tensor  # [N, R, D]
    pooled: Tensor  # [N, 2, E]: the mean encoding of each speaker's text
    row_similarities: Tensor  # [N, R, L, 2 * SIMILARITY_COUNT]
    value_similarities: Tensor  # [N, V, L, SIMILARITY_COUNT]
    value_statistics: Tensor  # [N, V, STATISTIC_COUNT]
    # Whether a span mentions a value of a row, accepted or not. The span of the first token alone
    # stands for the assistant asking about the row.
    tags: Tensor  # [N, R, L, MAX_SPAN_TOKENS] logits
    is_valid_span: Tensor  # [N, L, MAX_SPAN_TOKENS]
    # A mention's vector is the tanh of its first token's start plus its last token's end.
    starts: Tensor  # [N, L, W + R]
    ends: Tensor  # [N, L, W + R]


class FeatureEmbedding(nn.Module):
    """The sum of one embedding for each column of a feature matrix."""

    def __init__(self, column_count: int, width: int) -> None:
        super().__init__()
        self.table = nn.Parameter(torch.randn(column_count * BLOCK_SIZE, width) * 0.2)
        self.column_count = column_count

    def forward(self, features: Tensor) -> Tensor:
        offsets = torch.arange(self.column_count, device=features.device) * BLOCK_SIZE
        if self.training:
            # Far faster than the backward pass of a lookup in which a few rows recur.
            counts = self.table.new_zeros(*features.shape[:-1], len(self.table))
            return counts.scatter(-1, features + offsets, 1.0) @ self.table
        return functional.embedding(features + offsets, self.table).sum(-2)


def create_feed_forward(width: int, hidden_width: int) -> nn.Sequential:
    return nn.Sequential(
        nn.LayerNorm(width),
        Linear(width, hidden_width),
        nn.ReLU(),
        Linear(hidden_width, width),
        nn.Dropout(0.0),
    )


class RowLayer(nn.Module):
    """Each row attends to the sources, and then to the other rows."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.source_norm, self.row_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.query, self.key_value = Linear(width, width), Linear(width, 2 * width)
        self.source_output, self.row_output = Linear(width, width), Linear(width, width)
        self.qkv = Linear(width, 3 * width)
        self.feed_forward = create_feed_forward(width, 2 * width)
        self.dropout = nn.Dropout(0.0)
        # With equal weights, a row starts by attending to words like its own description.
        with torch.no_grad():
            self.key_value.weight[:width] = self.query.weight

    def forward(
        self, rows: Tensor, sources: Tensor, source_bias: Tensor, row_bias: Tensor | None
    ) -> Tensor:
        """`source_bias` has shape [N, R, sources, HEAD_COUNT]."""
        width = self.query.in_features
        key, value = self.key_value(sources).split(width, -1)
        query = self.query(self.source_norm(rows))
        mixed = attend(query, key, value, source_bias.permute(0, 3, 1, 2), HEAD_COUNT)
        rows = rows + self.dropout(self.source_output(mixed))
        query, key, value = self.qkv(self.row_norm(rows)).split(width, -1)
        rows = rows + self.dropout(self.row_output(attend(query, key, value, row_bias, HEAD_COUNT)))
        output: Tensor = rows + self.feed_forward(rows)
        return output


class SpanScorer(nn.Module):
    """Scores a span as its first token's start logit plus its last token's end logit."""

    def __init__(self, width: int, key_width: int = 64) -> None:
        super().__init__()
        self.key_width = key_width
        self.queries = Linear(width, 3 * key_width)
        self.keys = Linear(width, 3 * key_width)

    def forward(self, rows: Tensor, tokens: Tensor, bias: Tensor | None) -> tuple[Tensor, Tensor]:
        """Return the start and end logits [N, R, L]. `bias` has shape [N, 3, R, L]."""
        queries, keys = (
            torch.unflatten(x, -1, (3, self.key_width))
            for x in (self.queries(rows), self.keys(tokens))
        )
        logits = (queries.transpose(1, 2) @ keys.permute(0, 2, 3, 1)).float() * self.key_width**-0.5
        starts, ends, insides = (logits if bias is None else logits + bias).unbind(1)
        # Every token of a span must also be inside a value, which prefix sums give to both ends.
        insides = -functional.softplus(-2 - insides)
        totals = insides.cumsum(-1)
        return starts - totals + insides, ends + totals


def expand_spans(values: Tensor) -> Tensor:
    """From [..., L] to [..., L, MAX_SPAN_TOKENS]: the value at each span's last token, or 0."""
    padded = functional.pad(values, (0, MAX_SPAN_TOKENS - 1))
    if not torch.onnx.is_in_onnx_export():
        return padded.unfold(-1, MAX_SPAN_TOKENS, 1)
    # A lookup of whole rows is far faster in onnxruntime than one along the last axis.
    indexes = torch.arange(padded.shape[-1])[: 1 - MAX_SPAN_TOKENS, None]
    table = padded[0].transpose(0, -1).reshape(padded.shape[-1], -1)
    spans = functional.embedding(indexes + torch.arange(MAX_SPAN_TOKENS), table)
    return spans.permute(2, 0, 1)[None] if values.dim() == 3 else spans[None, ..., 0]


class Matcher(nn.Module):
    def __init__(self, encoder_width: int, width: int, mention_width: int) -> None:
        super().__init__()
        self.projection, self.token_norm = Linear(encoder_width, width), nn.LayerNorm(width)
        self.row_features = FeatureEmbedding(ROW_KIND + 1, width)
        self.from_statistics = Linear(2 * STATISTIC_COUNT, width)
        self.from_products = Linear(2 * encoder_width, width)
        self.from_turn = Linear(2 * encoder_width, width)
        self.attention_bias = Linear(2 * SIMILARITY_COUNT, HEAD_COUNT)
        self.layer, self.row_norm = RowLayer(width), nn.LayerNorm(width)
        self.context = nn.Conv2d(
            2 * SIMILARITY_COUNT, 8, (1, 2 * _CONTEXT + 1), padding=(0, _CONTEXT)
        )
        self.context_output = nn.Conv2d(8, 3, 1)
        self.spans = SpanScorer(width)
        self.mention_vectors = Linear(width, 2 * mention_width)
        self._initialize_similarity_weights()

    @torch.no_grad()
    def _initialize_similarity_weights(self) -> None:
        """Start by attending to a row's keywords, and by tagging the spans next to them."""
        self.attention_bias.weight[: HEAD_COUNT // 2] = 0.4
        weight, output = self.context.weight.mul_(0.3), self.context_output.weight.mul_(0.5)
        assert self.context.bias is not None
        assert self.context_output.bias is not None
        self.context_output.bias.copy_(torch.tensor([-3.0, -3.0, 0.0]))
        self.context.bias[:4] = -0.8
        windows = (slice(_CONTEXT - 3, _CONTEXT), slice(_CONTEXT + 1, _CONTEXT + 3))
        for channel, gain in enumerate((0.8, 0.4)):
            for side, window in enumerate(windows):
                weight[2 * channel + side, channel, 0, window] = 0.5
                output[side, 2 * channel + side] = gain

    def forward(
        self,
        turn: TurnTensors,
        schema: SchemaTensors,
        row_features: Tensor,
        padding: Padding | None,
    ) -> Matches:
        is_user = turn.token_features >= SHAPE_COUNT
        speakers = torch.stack([~is_user, is_user], 1).float()  # [N, 2, L]
        if padding:
            speakers = speakers * padding.tokens[:, None]
        weights = speakers / speakers.sum(-1, keepdim=True)
        pooled = weights @ turn.hidden

        keywords = schema.keyword_vectors.float() @ _normalize(turn.words).transpose(1, 2)
        keywords = keywords.float() / KEYWORD_SCALE  # [N, U, L]
        contextual = _normalize(turn.hidden).transpose(1, 2)

        def compare(embeddings: Tensor, indexes: Tensor) -> tuple[Tensor, Tensor]:
            encoded = (_normalize(embeddings) @ contextual)[:, :, None]
            frozen = gather_rows(keywords, indexes.long()).amax(3)
            similarities = torch.cat([frozen, encoded], 2)  # [N, Q, SIMILARITY_COUNT, L]
            if padding:
                similarities = similarities * padding.tokens[:, None, None]
            by_speaker = similarities[:, :, :, None] * speakers[:, None, None]
            means = similarities @ weights.transpose(1, 2)[:, None]
            statistics = torch.cat([by_speaker.amax(-1), 2 * means], -1).flatten(2)
            return FEATURE_GAIN * similarities, FEATURE_GAIN * statistics

        def add_relative(features: Tensor) -> Tensor:
            """Append each row's features less the best row's."""
            present = features
            if padding:
                shape = (*padding.rows.shape, *[1] * (features.dim() - 2))
                present = features + get_mask_bias(padding.rows).view(shape)
            return torch.cat([features, features - present.amax(1, keepdim=True)], 2)

        embeddings = schema.row_embeddings.float()
        similarities, statistics = map(add_relative, compare(embeddings, schema.row_keywords))
        value_similarities, value_statistics = compare(
            schema.value_embeddings.float(), schema.value_keywords
        )

        tokens = self.token_norm(self.projection(turn.hidden))
        products = _normalize(embeddings)[:, :, None] * _normalize(pooled)[:, None]
        rows = (
            self.token_norm(self.projection(embeddings))
            + self.row_features(row_features[..., : ROW_KIND + 1])
            + self.from_statistics(statistics)
            + self.from_products(products.flatten(2) * self.projection.in_features / 2)
            + self.from_turn(pooled.flatten(1)[:, None])
        )
        by_token = similarities.transpose(2, 3)
        bias, row_bias = self.attention_bias(by_token), None
        if padding:
            bias = bias + get_mask_bias(padding.tokens)[:, None, :, None]
            row_bias = get_mask_bias(padding.rows)[:, None, None]
        rows = self.layer(rows, tokens, bias, row_bias)

        context = self.context_output(self.context(similarities.transpose(1, 2)).relu())
        starts, ends = self.spans(self.row_norm(rows), tokens, context)
        can_start = turn.boundaries % CAN_END == CAN_START
        # 0 where no span can end, and otherwise one more than the speaker.
        closers = (turn.boundaries >= CAN_END) * (1 + is_user.long())
        is_valid_span = can_start[..., None] & (
            expand_spans(closers) == 1 + is_user.long()[..., None]
        )
        vectors = self.mention_vectors(tokens).float().chunk(2, -1)
        return Matches(
            tokens,
            rows,
            pooled,
            by_token,
            value_similarities.transpose(2, 3),
            value_statistics,
            starts[..., None] + expand_spans(ends),
            is_valid_span,
            torch.cat([vectors[0], starts.transpose(1, 2) / AFFINITY_SCALE], -1),
            torch.cat([vectors[1], ends.transpose(1, 2) / AFFINITY_SCALE], -1),
        )


def _normalize(vectors: Tensor) -> Tensor:
    vectors = vectors.float()
    return vectors * (vectors.square().sum(-1, keepdim=True) + 1e-8).rsqrt()


def mask_logits(logits: Tensor, is_allowed: Tensor) -> Tensor:
    return torch.where(is_allowed, logits.float(), MASKED)
