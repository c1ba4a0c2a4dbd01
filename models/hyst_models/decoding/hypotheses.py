"""Selection of the hypotheses in an N-best list that are worth a pass of the network."""

from collections.abc import Callable

from hyst_models.text.words import Words, split_words

# This many of the best hypotheses are always tracked, since the network also reads other words
# than candidates: a negation, or a name that it has never seen.
_MIN_TRACKED = 3


def merge_hypotheses(
    hypotheses: list[tuple[str, float]], find_values: Callable[[Words], list[str]]
) -> list[tuple[str, float]]:
    """Drop each hypothesis whose candidates are those of a better one, which takes its weight.

    Among several better ones, the weight goes to the one with the most similar words.
    `hypotheses` are sorted best first.
    """
    if len(hypotheses) <= _MIN_TRACKED:
        return hypotheses
    weights: dict[str, float] = {}
    tracked: dict[tuple[str, ...], list[tuple[str, set[str]]]] = {}
    for text, weight in hypotheses:
        words = split_words(text)
        keys, similar = set(words.keys), tracked.setdefault(tuple(find_values(words)), [])
        if similar and len(weights) >= _MIN_TRACKED:
            _, index = min((len(keys ^ each), index) for index, (_, each) in enumerate(similar))
            weights[similar[index][0]] += weight
        else:
            similar.append((text, keys))
            weights[text] = weight
    return list(weights.items())
