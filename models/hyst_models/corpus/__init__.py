"""The corpus format."""

from hyst_models.corpus.io import read_corpus, write_corpus
from hyst_models.errors import CorpusError

__all__ = ["CorpusError", "read_corpus", "write_corpus"]
