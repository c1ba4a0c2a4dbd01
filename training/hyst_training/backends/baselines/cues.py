"""Learning the phrases from which system acts are derived."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from math import log

from hyst_models.backends.baselines.acts import Cues, extract_questions, get_attribute, list_ngrams
from hyst_models.corpus.dialogue import Dialogue
from hyst_models.schema import get_domain
from hyst_training.labels.label_diff import diff_labels, get_user_text
from hyst_training.labels.privacy import PrivacyFilter

# A cue occurs with its outcome this often, and in this fraction of the outcome's examples.
_MIN_USE_COUNT, _MIN_RECALL = 4, 0.01
_REQUEST_PRECISION, _TOPIC_PRECISION, _ACT_PRECISION = 0.45, 0.8, 0.6

Cue = tuple[str, str, float]


def learn_cues(dialogues: list[Dialogue], privacy_filter: PrivacyFilter) -> Cues:
    """A question's targets are its request acts or, without acts, the slots that the user sets."""
    questions, topics = [], []
    for dialogue in dialogues:
        for turn, labels in zip(dialogue.turns, diff_labels(dialogue), strict=True):
            if question := extract_questions(turn.system or ""):
                requested = [
                    a.slot for a in turn.system_acts or () if a.act == "request" and a.slot
                ]
                informed = [slot for slot, label in labels.items() if label]
                slots = informed if turn.system_acts is None else requested
                questions.append((question, {*map(get_attribute, slots)}))
            if len(domains := {*map(get_domain, labels)} - {""}) == 1:
                topics += [(text, domains) for text in (turn.system or "", get_user_text(turn))]
    cues = Cues()
    candidates = _find_reliable_cues(questions, _REQUEST_PRECISION)
    has_acts = any(turn.system_acts for dialogue in dialogues for turn in dialogue.turns)
    for phrase, attribute, _ in (
        _remove_redundant_cues(candidates, questions) if has_acts else candidates
    ):
        cues.requests.setdefault(phrase, []).append(attribute)
    if len({domain for _, domains in topics for domain in domains}) > 1:
        for phrase, domain, precision in _find_reliable_cues(topics, _TOPIC_PRECISION):
            cues.topics[phrase] = domain, round(log(precision / (1 - precision)), 2)
    phrases = {*cues.requests, *cues.topics}
    public = privacy_filter.find_public_phrases(
        lambda text: phrases.intersection(list_ngrams(text))
    )
    return Cues(
        requests={phrase: slots for phrase, slots in cues.requests.items() if phrase in public},
        topics={phrase: topic for phrase, topic in cues.topics.items() if phrase in public},
    )


def _remove_redundant_cues(
    cues: Iterable[Cue], examples: list[tuple[str, set[str]]]
) -> Iterator[Cue]:
    """Yield the cues that are still precise on the examples that no better cue covers.

    Users often leave a question unanswered, so this test needs annotated acts.
    """
    examples_by_phrase: defaultdict[str, set[int]] = defaultdict(set)
    for index, (text, _) in enumerate(examples):
        for phrase in list_ngrams(text):
            examples_by_phrase[phrase].add(index)
    covered: defaultdict[str, set[int]] = defaultdict(set)
    for phrase, outcome, precision in sorted(cues, key=lambda cue: -cue[2]):
        uncovered = examples_by_phrase[phrase] - covered[outcome]
        correct_count = sum(outcome in examples[index][1] for index in uncovered)
        if correct_count >= max(2, _ACT_PRECISION * len(uncovered)):
            covered[outcome] |= uncovered
            yield phrase, outcome, precision


def _find_reliable_cues(
    examples: Iterable[tuple[str, set[str]]], min_precision: float
) -> Iterator[Cue]:
    """Yield each shortest phrase that predicts an outcome, with the outcome and its precision."""
    phrase_counts, outcome_counts, joint_counts = (
        Counter[str](),
        Counter[str](),
        Counter[tuple[str, str]](),
    )
    for text, outcomes in examples:
        phrase_counts.update(phrases := list_ngrams(text))
        outcome_counts.update(outcomes)
        joint_counts.update((phrase, outcome) for phrase in phrases for outcome in sorted(outcomes))
    candidates = {
        (phrase, outcome): precision
        for (phrase, outcome), count in joint_counts.items()
        if count >= max(_MIN_USE_COUNT, _MIN_RECALL * outcome_counts[outcome])
        and (precision := count / (phrase_counts[phrase] + 2)) >= min_precision
    }
    for (phrase, outcome), precision in candidates.items():
        if not any((part, outcome) in candidates for part in list_ngrams(phrase)[:-1]):
            yield phrase, outcome, precision
