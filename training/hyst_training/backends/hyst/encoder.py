"""The text encoder: a pretrained BERT's layers, over frozen word embeddings."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from hyst_models.backends.hyst.tokenizer import TOKEN_FEATURE_COUNT
from hyst_training.backends.hyst.layers import Linear, attend, get_mask_bias, select_rows

# A window of each speaker's text, and the three special tokens, fit in this many positions.
MAX_POSITIONS = 256


class EncoderSize(NamedTuple):
    width: int
    feed_forward_width: int
    layer_count: int
    head_count: int


class Layout(NamedTuple):
    """Where a group of texts is in a padded grid. Linear layers see only the real tokens."""

    grid: Tensor  # [texts, L]: the token in each cell
    is_present: Tensor  # [texts, L]
    cells: Tensor  # [tokens]: each token's cell

    def pad(self, tokens: Tensor) -> Tensor:
        return select_rows(tokens[0], self.grid)

    def unpad(self, grid: Tensor) -> Tensor:
        return grid.flatten(0, 1).index_select(0, self.cells)[None]


def split_groups(tokens: Tensor, layouts: Sequence[Layout]) -> Sequence[Tensor]:
    """Split `tokens`, with shape [1, tokens, width], into those of each layout."""
    return torch.split(tokens, [len(layout.cells) for layout in layouts], 1)


class EncoderLayer(nn.Module):
    def __init__(self, size: EncoderSize) -> None:
        super().__init__()
        self.head_count = size.head_count
        self.qkv = Linear(size.width, 3 * size.width)
        self.attention_output = Linear(size.width, size.width)
        self.attention_norm = nn.LayerNorm(size.width, eps=1e-12)
        self.up = Linear(size.width, size.feed_forward_width)
        self.down = Linear(size.feed_forward_width, size.width)
        self.norm = nn.LayerNorm(size.width, eps=1e-12)
        self.dropout = nn.Dropout(0.0)

    def _attend(self, qkv: Tensor, layout: Layout | None) -> Tensor:
        query, key, value = torch.split(
            layout.pad(qkv) if layout else qkv, self.qkv.in_features, -1
        )
        bias = get_mask_bias(layout.is_present)[:, None, None] if layout else None
        mixed = attend(query, key, value, bias, self.head_count)
        return layout.unpad(mixed) if layout else mixed

    def forward(self, x: Tensor, layouts: Sequence[Layout]) -> Tensor:
        if layouts:
            groups = split_groups(self.qkv(x), layouts)
            mixed = torch.cat(list(map(self._attend, groups, layouts, strict=True)), 1)
        else:
            mixed = self._attend(self.qkv(x), None)
        mixed = self.attention_output(mixed)
        x = self.attention_norm(x + self.dropout(mixed))
        output: Tensor = self.norm(x + self.dropout(self.down(functional.gelu(self.up(x)))))
        return output


class Encoder(nn.Module):
    def __init__(self, size: EncoderSize) -> None:
        super().__init__()
        self.size = size
        # The mean word embedding is part of `features`.
        self.positions = nn.Embedding(MAX_POSITIONS, size.width)
        self.features = nn.Embedding(TOKEN_FEATURE_COUNT, size.width)
        self.norm = nn.LayerNorm(size.width, eps=1e-12)
        self.layers = nn.ModuleList(EncoderLayer(size) for _ in range(size.layer_count))

    def keep_layers(self, layer_count: int | None) -> None:
        """Drop the layers above the first `layer_count`. None keeps them all."""
        self.layers = self.layers[:layer_count]
        self.size = self.size._replace(layer_count=len(self.layers))

    def freeze_layers(self, layer_count: int) -> None:
        """Stop training the first `layer_count` layers and, if that is any, the embeddings."""
        for module in (self.positions, self.features, self.norm, *self.layers[:layer_count]):
            module.requires_grad_(not layer_count)

    def forward(
        self, words: Tensor, token_features: Tensor, layouts: Sequence[Layout] = ()
    ) -> Tensor:
        """From centred word embeddings [tokens, E] to [1, tokens, E]. No layout means one text."""
        if layouts:
            positions = torch.cat([layout.cells % layout.grid.shape[1] for layout in layouts])
        else:
            positions = torch.arange(words.shape[0])
        embedded = words + self.positions(positions.clamp(max=MAX_POSITIONS - 1))
        x: Tensor = self.norm(embedded + self.features(token_features))[None]
        for layer in self.layers:
            x = layer(x, layouts)
        return x
