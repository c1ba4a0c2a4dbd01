"""Hints: values that the caller knows of, matched in spite of misspelling."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain

from rapidfuzz import fuzz

from hyst_models.dialogue.turn import MAX_HINTS
from hyst_models.errors import InputError
from hyst_models.matching.boundaries import include_suffix, splits_value
from hyst_models.matching.fuzzy import FuzzyIndex
from hyst_models.matching.keys import get_equality_key
from hyst_models.matching.spellings import Match, drop_truncated_names, select_spelling
from hyst_models.text.english import DEFINITE_ARTICLE
from hyst_models.text.words import KeyIndex, Words, get_key, get_word_keys

_MAX_SPAN_WORDS = 6
# Hints of one slot that differ only in punctuation or letter case. This bounds the cost of a match.
_MAX_HINTS_PER_KEY = 16
# Similarities are out of 100. Above this one, the differing words are not compared.
_CONCLUSIVE_SIMILARITY = 90
# The minimum for the words that differ. Common words need more, since "Copper Lantern" is another
# name and not a misspelling of "Paper Lantern".
_MIN_RARE_WORD_SIMILARITY, _MIN_COMMON_WORD_SIMILARITY = 66, 80


class Hints:
    """An index of one session's hints. It is immutable, so it can be cached by their digest."""

    def __init__(self, values: Mapping[str, list[str]]) -> None:
        self.values = values
        # By slot first, since a dictionary for each key would double the size of the index.
        self._by_slot = {slot: _group_by_key(hints) for slot, hints in values.items()}
        self._index = KeyIndex(dict.fromkeys(chain.from_iterable(self._by_slot.values())))
        self._fuzzy_index = FuzzyIndex(self._index.sorted_keys)

    def get_slots(self, key: str) -> list[str]:
        """Return the slots that have a hint with the matching key `key`."""
        return [slot for slot, hints in self._by_slot.items() if key in hints]

    def get_spelling(self, slot: str, equality_key: str) -> str | None:
        """Return the slot's hint that equals a value, as the caller wrote it."""
        if hints := self._by_slot.get(slot):
            for hint in _as_list(hints.get(get_key(equality_key), [])):
                if equality_key in map(get_equality_key, (hint, _remove_article(hint))):
                    return hint
        return None

    def find(
        self, words: Words, names: Iterable[tuple[int, int]], is_word: Callable[[str], bool]
    ) -> list[Match]:
        """Return the exact matches, then misspelt ones in the spans `names` or near rare words."""
        if not self._index.sorted_keys:
            return []
        matches, covered = [], set[int]()
        for start, end, key in self._index.find(words.keys):
            if not splits_value(words, start, end):
                end = include_suffix(words, end)
                # Covered even if no hint fits, or the next pass would take it for a misspelling.
                covered.update(range(start, end))
                if hint := select_spelling(words.span(start, end), self._list_hints(key)):
                    matches.append(Match(start, end, hint, get_key(hint), "exact"))
        matches = drop_truncated_names(words, matches)
        return [*matches, *self._find_misspelt(words, set(names), covered, is_word)]

    def _list_hints(self, key: str) -> list[str]:
        return [hint for hints in self._by_slot.values() for hint in _as_list(hints.get(key, []))]

    def _find_misspelt(
        self,
        words: Words,
        names: set[tuple[int, int]],
        covered: set[int],
        is_word: Callable[[str], bool],
    ) -> Iterator[Match]:
        keys = words.keys
        rare = {index for index, key in enumerate(keys) if key.isalpha() and not is_word(key)}
        queries = {
            (start, end): "".join(keys[start:end])
            for start, end in chain(names, _list_spans_around(keys, rare - covered))
            if not covered.issuperset(range(start, end))
        }
        nearest = self._fuzzy_index.find_nearest(dict.fromkeys(queries.values()))
        ranked = [
            (s in names, *nearest[query], *s) for s, query in queries.items() if query in nearest
        ]
        matched = set[int]()
        for _, similarity, key, start, end in sorted(ranked, reverse=True):
            if not matched.isdisjoint(range(start, end)) or splits_value(words, start, end):
                continue
            hints = self._list_hints(key)
            if _is_misspelling(keys[start:end], get_word_keys(hints[0]), similarity, is_word):
                end = include_suffix(words, end)
                if hint := _select_by_suffix(words.span(start, end), hints):
                    matched.update(range(start, end))
                    yield Match(start, end, hint, get_key(hint), "typo")


def _list_spans_around(keys: list[str], indexes: set[int]) -> Iterator[tuple[int, int]]:
    """Yield each span of at most `_MAX_SPAN_WORDS` words that contains one of `indexes`."""
    for start in range(len(keys)) if indexes else ():
        contains_index = False
        for last in range(start, min(start + _MAX_SPAN_WORDS, len(keys))) if keys[start] else ():
            contains_index = contains_index or last in indexes
            if contains_index and keys[last]:
                yield start, last + 1


def _is_misspelling(
    text_keys: list[str], hint_keys: list[str], similarity: float, is_word: Callable[[str], bool]
) -> bool:
    extra = [key for key in text_keys if key and key not in hint_keys]
    missing = [key for key in hint_keys if key not in text_keys and key != DEFINITE_ARTICLE]
    if [*filter(str.isdecimal, extra)] != [*filter(str.isdecimal, missing)]:
        return False
    minimum = _MIN_COMMON_WORD_SIMILARITY if all(map(is_word, extra)) else _MIN_RARE_WORD_SIMILARITY
    return (
        similarity > _CONCLUSIVE_SIMILARITY
        or fuzz.ratio("".join(extra), "".join(missing)) >= minimum
    )


def _select_by_suffix(text: str, hints: list[str]) -> str | None:
    """Return "Studio A+" for "Stdio A+", and "Studio A" for "Stdio A"."""
    suffix = text[len(text.rstrip("+#")) :]
    same_suffix = (hint for hint in hints if hint[len(hint.rstrip("+#")) :] == suffix)
    return next(same_suffix, None if suffix else hints[0])


def _group_by_key(hints: list[str]) -> dict[str, str | list[str]]:
    """Nearly every key has one hint, which is stored without a list to save memory."""
    groups: dict[str, str | list[str]] = {}
    with_article = []
    for hint in hints:
        _add_hint(groups, key := get_key(hint), hint)
        if _remove_article(hint) != hint:
            with_article.append((key.removeprefix(DEFINITE_ARTICLE), hint))
    for key, hint in with_article:
        _add_hint(groups, key, hint)
    groups.pop("", None)
    return groups


def _add_hint(groups: dict[str, str | list[str]], key: str, hint: str) -> None:
    if (group := groups.setdefault(key, hint)) is not hint:
        groups[key] = group = _as_list(group)
        if len(group) < _MAX_HINTS_PER_KEY:
            group.append(hint)


def _as_list(group: str | list[str]) -> list[str]:
    return [group] if isinstance(group, str) else group


def _remove_article(hint: str) -> str:
    first_word, space, rest = hint.partition(" ")
    return rest if space and first_word.lower() == DEFINITE_ARTICLE else hint


NO_HINTS = Hints({})


def merge_hints(
    current: Mapping[str, list[str]], new: Mapping[str, list[str]]
) -> dict[str, list[str]]:
    """A slot's list in `new` replaces its current one, and an empty list removes it."""
    merged = {slot: values for slot, values in {**current, **new}.items() if values}
    if (total := sum(map(len, merged.values()))) > MAX_HINTS:
        raise InputError(f"A session holds at most {MAX_HINTS:,} hints, not {total:,}. Send fewer.")
    return merged
