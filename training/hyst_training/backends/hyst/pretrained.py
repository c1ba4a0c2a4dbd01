"""A pretrained BERT, as the starting point of the encoder."""

import json
from pathlib import Path
from typing import NamedTuple

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor

from hyst_models.backends.hyst.embeddings import WordEmbeddings
from hyst_models.backends.hyst.tokenizer import SHAPE_COUNT, TOKEN_FEATURE_COUNT
from hyst_models.errors import HystError
from hyst_training.backends.hyst.encoder import MAX_POSITIONS, Encoder, EncoderSize

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_PINNED_REVISIONS = {DEFAULT_ENCODER: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"}
_FILES = ("config.json", "tokenizer.json", "model.safetensors")
_LAYER_PARTS = {
    "qkv": [f"attention.self.{name}" for name in ("query", "key", "value")],
    "attention_output": ["attention.output.dense"],
    "attention_norm": ["attention.output.LayerNorm"],
    "up": ["intermediate.dense"],
    "down": ["output.dense"],
    "norm": ["output.LayerNorm"],
}


class Pretrained(NamedTuple):
    tokenizer: str
    size: EncoderSize
    weights: dict[str, Tensor]

    @classmethod
    def fetch(cls, name: str) -> Pretrained:
        """Load from a directory, or from the Hugging Face hub as `name` or `name@revision`."""
        repository, _, revision = name.partition("@")
        try:
            config_path, tokenizer_path, weights_path = (
                Path(name, file)
                if Path(name).is_dir()
                else Path(
                    hf_hub_download(
                        repository, file, revision=revision or _PINNED_REVISIONS.get(repository)
                    )
                )
                for file in _FILES
            )
            config = json.loads(config_path.read_bytes())
            if config.get("model_type") != "bert":
                raise HystError(f"The encoder {name!r} is not a BERT. Choose one that is.")
            weights = {
                key.removeprefix("bert.")
                .replace("LayerNorm.gamma", "LayerNorm.weight")
                .replace("LayerNorm.beta", "LayerNorm.bias"): value.float()
                for key, value in load_file(weights_path).items()
            }
            keys = ("hidden_size", "intermediate_size", "num_hidden_layers", "num_attention_heads")
            size = EncoderSize(*(config[key] for key in keys))
            return cls(tokenizer_path.read_text(encoding="utf-8"), size, weights)
        except (OSError, ValueError) as error:
            raise HystError(
                f"Cannot fetch the encoder {name!r}: {error}. Check the connection, or set "
                "`encoder` in a recipe to a directory that holds it."
            ) from error

    @property
    def word_table(self) -> Tensor:
        return self.weights["embeddings.word_embeddings.weight"]

    def create_encoder(self) -> tuple[Encoder, WordEmbeddings]:
        weights = self.weights
        embeddings = WordEmbeddings.quantize(self.word_table.numpy())
        segments = weights["embeddings.token_type_embeddings.weight"][
            torch.arange(TOKEN_FEATURE_COUNT) // SHAPE_COUNT
        ]
        state = {
            "positions.weight": weights["embeddings.position_embeddings.weight"][:MAX_POSITIONS],
            "features.weight": segments + torch.from_numpy(embeddings.mean),
        }
        for kind in ("weight", "bias"):
            state[f"norm.{kind}"] = weights[f"embeddings.LayerNorm.{kind}"]
            for index in range(self.size.layer_count):
                for part, sources in _LAYER_PARTS.items():
                    state[f"layers.{index}.{part}.{kind}"] = torch.cat(
                        [weights[f"encoder.layer.{index}.{source}.{kind}"] for source in sources]
                    )
        encoder = Encoder(self.size)
        encoder.load_state_dict(state)
        return encoder, embeddings
