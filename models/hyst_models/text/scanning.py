"""Support for the scanners that several slot types run on one text."""

from collections.abc import Callable
from functools import wraps

from hyst_models.text.words import Words


def cache_last_scan[T](scan: Callable[[Words], T]) -> Callable[[Words], T]:
    """Cache the result for the latest `Words` object. Callers must not mutate the result."""
    latest: tuple[Words, T] | None = None

    @wraps(scan)
    def get_scan(words: Words) -> T:
        nonlocal latest
        # One read and one write of `latest`, so that concurrent threads need no lock.
        entry = latest
        if entry is None or entry[0] is not words:
            latest = entry = (words, scan(words))
        return entry[1]

    return get_scan


def is_attached(words: Words, index: int) -> bool:
    """Return whether the word at `index` follows the previous word with no space between."""
    return 0 < index < len(words.bounds) and words.bounds[index - 1][1] == words.bounds[index][0]


def get_token(words: Words, index: int) -> str:
    """Return the word's key, a punctuation mark as written, or "" if `index` is out of range."""
    return words.keys[index] or words.written[index] if 0 <= index < len(words.keys) else ""


def create_word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())
