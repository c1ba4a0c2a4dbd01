"""The whole network, and its forward pass on a batch."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from hyst_models.backends.hyst.embeddings import WordEmbeddings
from hyst_models.backends.hyst.network import KEYWORD_SCALE
from hyst_training.backends.hyst.batches import Batch, Texts, TurnGroup
from hyst_training.backends.hyst.encoder import Encoder, Layout, split_groups
from hyst_training.backends.hyst.layers import select_rows
from hyst_training.backends.hyst.matcher import (
    Matcher,
    Matches,
    Padding,
    SchemaTensors,
    TurnTensors,
)
from hyst_training.backends.hyst.selector import FeatureTensors, Logits, Selector

MENTION_WIDTH = 128


class Output(NamedTuple):
    matches: Matches
    logits: Logits


class Network(nn.Module):
    words: Tensor

    def __init__(self, encoder: Encoder, embeddings: WordEmbeddings, width: int) -> None:
        super().__init__()
        self.embeddings, self.encoder = embeddings, encoder
        table = embeddings.get_centred(np.arange(len(embeddings.codes)))
        self.register_buffer("words", torch.from_numpy(table), persistent=False)
        self.matcher = Matcher(encoder.size.width, width, MENTION_WIDTH)
        self.selector = Selector(encoder.size.width, width, MENTION_WIDTH)

    def set_dropout(self, probability: float) -> None:
        for module in self.modules():
            if isinstance(module, nn.Dropout):
                module.p = probability

    def forward(self, batch: Batch[Tensor], *, trains_queries: bool = True) -> list[Output]:
        """Return the output for each of the batch's groups of turns."""
        with torch.set_grad_enabled(trains_queries and torch.is_grad_enabled()):
            queries = torch.cat(
                [
                    (hidden * texts.is_present[..., None]).sum(1) / texts.is_present.sum(1)[:, None]
                    for hidden, texts in zip(
                        self._encode(batch.queries), batch.queries, strict=True
                    )
                ]
            )
        keywords = functional.normalize(self.words[batch.keyword_ids], dim=-1) * KEYWORD_SCALE
        keywords[:, 0] = 0
        encodings = self._encode([group.texts for group in batch.groups])
        inputs = [
            self._match(batch, group, hidden, queries, keywords)
            for group, hidden in zip(batch.groups, encodings, strict=True)
        ]
        # A mention may be from an earlier turn, in any group.
        starts = torch.cat([matches.starts.flatten(0, 1) for matches, *_ in inputs])
        ends = torch.cat([matches.ends.flatten(0, 1) for matches, *_ in inputs])
        outputs = []
        for group, (matches, schema, padding) in zip(batch.groups, inputs, strict=True):
            vectors = select_rows(starts, group.first_cells) + select_rows(ends, group.last_cells)
            features = FeatureTensors(*group.features)
            logits = self.selector(matches, schema, features, vectors.tanh(), padding)
            outputs.append(Output(matches, logits))
        return outputs

    def _encode(self, groups: Sequence[Texts[Tensor]]) -> list[Tensor]:
        """Return each group's padded encoding, with shape [texts, L, E]."""
        layouts = [Layout(texts.grid, texts.is_present, texts.cells) for texts in groups]
        words = self.words[torch.cat([texts.ids for texts in groups])]
        token_features = torch.cat([texts.token_features for texts in groups])
        hidden = self.encoder(words, token_features, layouts).float()
        return list(map(Layout.pad, layouts, split_groups(hidden, layouts), strict=True))

    def _match(
        self,
        batch: Batch[Tensor],
        group: TurnGroup[Tensor],
        hidden: Tensor,
        queries: Tensor,
        keywords: Tensor,
    ) -> tuple[Matches, SchemaTensors, Padding]:
        texts, owners = group.texts, group.dialogue_indexes
        words = self.words[texts.ids[texts.grid]]
        turn = TurnTensors(hidden, words, texts.token_features[texts.grid], group.boundaries)
        value_count = group.requests.shape[1]
        schema = SchemaTensors(
            keywords[owners],
            select_rows(queries, batch.row_queries[owners]),
            batch.row_keywords[owners],
            select_rows(queries, batch.value_queries[owners, :value_count]),
            batch.value_keywords[owners, :value_count],
            batch.value_rows[owners, :value_count],
        )
        padding = Padding(texts.is_present, batch.is_row[owners], group.is_mention)
        row_features = FeatureTensors(*group.features).row_features
        return self.matcher(turn, schema, row_features, padding), schema, padding
