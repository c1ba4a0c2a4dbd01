"""Approximate lookup of keys, with a bounded number of comparisons."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from rapidfuzz import fuzz, process

# Of 100.
_MIN_SIMILARITY = 75
_MIN_QUERY_LENGTH = 4
# One call of `find_nearest` makes about this many, however many keys there are.
MAX_COMPARISONS = 4_000
_MIN_COMPARISONS_PER_BUCKET = 8
_LENGTH_STEP = 4

# Whether the key is reversed, its first characters, and its length in steps.
type _BucketId = tuple[bool, str, int]


class FuzzyIndex:
    """A misspelling seldom changes both ends, so only keys that share an end are compared."""

    def __init__(self, keys: Iterable[str]) -> None:
        buckets: defaultdict[_BucketId, list[str]] = defaultdict(list)
        for key in keys:
            for bucket_id in _list_bucket_ids(key, [len(key) // _LENGTH_STEP]):
                buckets[bucket_id].append(key)
        for (is_reversed, _, _), bucket in buckets.items():
            bucket.sort(key=_reverse if is_reversed else None)
        self._buckets = dict(buckets)

    def find_nearest(self, queries: Iterable[str]) -> dict[str, tuple[float, str]]:
        """Return the similarity and the nearest key of each query that has a similar key."""
        lookups = [
            (query, bucket, bucket_id[0])
            for query in queries
            if len(query) >= _MIN_QUERY_LENGTH
            for bucket_id in _list_bucket_ids(query, _get_length_steps(query))
            if (bucket := self._buckets.get(bucket_id))
        ]
        limit = _compute_bucket_limit(sorted(len(bucket) for _, bucket, _ in lookups))
        nearest: dict[str, tuple[float, str]] = {}
        for query, bucket, is_reversed in lookups:
            keys = _select_neighbours(query, bucket, is_reversed, limit)
            best = process.extractOne(query, keys, scorer=fuzz.ratio, score_cutoff=_MIN_SIMILARITY)
            if best:
                nearest[query] = max((best[1], best[0]), nearest.get(query, (0, "")))
        return nearest


def _reverse(key: str) -> str:
    return key[::-1]


def _get_length_steps(query: str) -> range:
    margin = _LENGTH_STEP - 1
    return range((len(query) - margin) // _LENGTH_STEP, (len(query) + margin) // _LENGTH_STEP + 1)


def _list_bucket_ids(key: str, length_steps: Iterable[int]) -> Iterator[_BucketId]:
    for step in length_steps:
        yield False, key[:2], step
        yield True, key[-3:], step


def _compute_bucket_limit(sorted_sizes: Sequence[int]) -> int:
    """Return the largest limit on a bucket's comparisons that keeps their total in the budget."""
    remaining = MAX_COMPARISONS
    for index, size in enumerate(sorted_sizes):
        if size > (share := remaining // (len(sorted_sizes) - index)):
            return max(share, _MIN_COMPARISONS_PER_BUCKET)
        remaining -= size
    return MAX_COMPARISONS


def _select_neighbours(query: str, bucket: list[str], is_reversed: bool, limit: int) -> list[str]:
    """Return the `limit` keys that share the longest prefix, or suffix, with `query`."""
    if len(bucket) <= limit:
        return bucket
    if is_reversed:
        index = bisect_left(bucket, _reverse(query), key=_reverse)
    else:
        index = bisect_left(bucket, query)
    start = min(max(index - limit // 2, 0), len(bucket) - limit)
    return bucket[start : start + limit]
