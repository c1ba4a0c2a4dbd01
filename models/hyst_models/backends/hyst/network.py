"""The weights of a format 2 artifact, which every schema bound to it shares."""

from functools import lru_cache
from threading import Lock
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from hyst_models.artifacts.artifact import Artifact
from hyst_models.artifacts.settings import ENCODER, HEADS, TOKENIZER
from hyst_models.backends.hyst.embeddings import WordEmbeddings
from hyst_models.backends.hyst.queries import SchemaQueries
from hyst_models.backends.hyst.settings import EMBEDDINGS
from hyst_models.backends.hyst.tokenizer import TurnTokenizer
from hyst_models.inference.onnx_session import create_session

# A keyword's unit vector is stored in one byte a component, after multiplication by this.
KEYWORD_SCALE = 500.0

type Tensors = dict[str, NDArray[np.generic]]


class Network:
    def __init__(self, artifact: Artifact) -> None:
        self.tokenizer = TurnTokenizer(artifact.read(TOKENIZER).decode())
        self.embeddings = WordEmbeddings.load(artifact.read(EMBEDDINGS))
        self.encoder = create_session(artifact.verify_file(ENCODER))
        self.heads = create_session(artifact.verify_file(HEADS))
        # A new version of a schema shares most of its texts with the one before.
        self._embed_query = lru_cache(maxsize=2_000)(self._encode_query)

    def encode_schema(self, queries: SchemaQueries) -> Tensors:
        """Return the inputs of the heads that depend on the schema alone."""
        texts, keyword_ids, keywords = queries.tokenize(self.tokenizer)
        vectors = self.embeddings.get_centred(keyword_ids)
        vectors *= KEYWORD_SCALE / np.linalg.norm(vectors, axis=1, keepdims=True)
        vectors[0] = 0
        embeddings = np.stack([self._embed_query(text) for text in texts])
        row_count = len(queries.names)
        keywords = keywords.astype(np.int32)
        return {
            "keyword_vectors": np.rint(vectors).clip(-127, 127).astype(np.int8),
            "row_embeddings": embeddings[:row_count],
            "row_keywords": keywords[:row_count],
            "value_embeddings": embeddings[row_count:],
            "value_keywords": keywords[row_count:],
            "value_rows": queries.value_rows,
        }

    def _encode_query(self, ids: tuple[int, ...]) -> NDArray[np.float16]:
        words = self.embeddings.get_centred(np.array(ids))
        feed = {"words": words, "token_features": np.zeros(len(ids), np.int64)}
        [hidden] = self.encoder.run(None, feed)
        embedding: NDArray[np.float16] = hidden[0].mean(0).astype(np.float16)
        return embedding


_networks = WeakValueDictionary[tuple[str | None, ...], Network]()
_lock = Lock()


def load_network(artifact: Artifact) -> Network:
    """Return the artifact's weights, which stay in memory for as long as a tracker uses them."""
    key = tuple(map(artifact.metadata.checksums.get, (TOKENIZER, EMBEDDINGS, ENCODER, HEADS)))
    with _lock:
        if (network := _networks.get(key)) is None:
            network = _networks[key] = Network(artifact)
        return network
