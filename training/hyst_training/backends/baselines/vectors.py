"""GLAD's fixed word vectors: from a GloVe file, or from a pretrained encoder's word table."""

import io
import json
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from hyst_models.backends.baselines.vocabulary import (
    QUANTIZATION_STEP,
    VECTOR_SCALE,
    VECTORS,
    WORDS,
)
from hyst_models.backends.hyst.tokenizer import TurnTokenizer
from hyst_models.errors import HystError
from hyst_training.backends.hyst.pretrained import Pretrained
from hyst_training.recipe import GladRecipe

# In addition to `corpus_words`, this many of the most frequent words get a vector.
_COMMON_WORD_COUNT = 14_000


def create_vector_files(recipe: GladRecipe, corpus_words: set[str]) -> dict[str, bytes]:
    vectors = (
        _read_glove_vectors(recipe.glove, corpus_words)
        if recipe.glove
        else _read_encoder_vectors(recipe.encoder, corpus_words)
    )
    table = torch.stack(list(vectors.values()))
    table = table - table.mean(0)
    if recipe.word_width < table.shape[1]:
        table = table @ torch.linalg.eigh(table.T @ table).eigenvectors[:, -recipe.word_width :]
    table = torch.nn.functional.normalize(table) * VECTOR_SCALE * table.shape[1] ** 0.5
    np.save(
        buffer := io.BytesIO(),
        (table / QUANTIZATION_STEP).round().clamp(-127, 127).numpy().astype("i1"),
    )
    return {WORDS: json.dumps(list(vectors)).encode(), VECTORS: buffer.getvalue()}


def _read_encoder_vectors(encoder: str, corpus_words: set[str]) -> dict[str, Tensor]:
    source = Pretrained.fetch(encoder)
    table, tokenizer = (
        source.word_table,
        TurnTokenizer(source.tokenizer),
    )
    ids = json.loads(source.tokenizer)["model"]["vocab"]
    common = sorted((word for word in ids if word.isascii() and word.isalnum()), key=ids.get)
    return {
        word: table[tokenizer.get_token_ids(word)].mean(0)
        for word in chain(common[:_COMMON_WORD_COUNT], sorted(corpus_words))
    }


def _read_glove_vectors(path: Path, corpus_words: set[str]) -> dict[str, Tensor]:
    """Each line is a word and its numbers, the commonest word first."""
    vectors: dict[str, Tensor] = {}
    width = line_number = 0
    try:
        with path.open(encoding="utf-8-sig") as file:
            for line_number, line in enumerate(file, 1):  # noqa: B007
                word, _, rest = line.strip().lower().partition(" ")
                width = width or len(rest.split())
                is_selected = word in corpus_words or (
                    len(vectors) < _COMMON_WORD_COUNT and word.isalnum()
                )
                # Some of GloVe's entries are several words, and so have more parts than this.
                if is_selected and word not in vectors and len(parts := rest.split()) <= width:
                    if len(parts) < width or width < 2:
                        raise ValueError("too few numbers")
                    vectors[word] = torch.tensor([*map(float, parts)])
                    if not vectors[word].isfinite().all():
                        raise ValueError("a number is not finite")
    except OSError as error:
        raise HystError(f"{path} cannot be read ({error.strerror}). Check `glove`.") from error
    except ValueError as error:
        raise HystError(
            f"{path}, line {line_number}: {error}. Give a word and its numbers, in UTF-8."
        ) from error
    if len(vectors) < 2:
        raise HystError(f"{path} has no word vectors. Set `glove` to a GloVe text file.")
    return vectors
