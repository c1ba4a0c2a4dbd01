"""The assistant's dialogue acts: the caller's own, or else ones derived from its text."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

from pydantic import BaseModel

from hyst_models.backends.baselines.ontology import Ontology
from hyst_models.backends.baselines.vocabulary import get_plain_words
from hyst_models.dialogue.turn import Turn
from hyst_models.schema import get_domain
from hyst_models.text.english import DENIAL_WORDS
from hyst_models.text.words import split_words

CUES = "cues.json"

_MAX_DERIVED_ACTS = 12
_SENTENCE = re.compile(r"[^.!?]+[.!?]*")
_DENIAL = re.compile(rf"\b({'|'.join(DENIAL_WORDS)})\b|n['’]t\b", re.IGNORECASE)


class SystemAct(NamedTuple):
    act: str
    slot: str = ""
    value: str = ""


class Cues(BaseModel):
    """Phrases learned from the corpus."""

    # By phrase: the slots that a question with it requests, without their domains.
    requests: dict[str, list[str]] = {}
    # By phrase: its domain, and the log odds of that domain.
    topics: dict[str, tuple[str, float]] = {}


def get_attribute(slot: str) -> str:
    """Return `area` for `hotel-area`."""
    return slot.partition("-")[2] or slot


def list_ngrams(text: str) -> list[str]:
    words = get_plain_words(text)
    ngrams = (words[index : index + n] for n in (1, 2, 3) for index in range(len(words) - n + 1))
    return list(dict.fromkeys(map(" ".join, ngrams)))


def extract_questions(text: str) -> str:
    return " ".join(sentence for sentence in _SENTENCE.findall(text) if "?" in sentence)


class ActExtractor:
    def __init__(self, ontology: Ontology, cues: Cues) -> None:
        self._ontology = ontology
        self._cues = cues

    def extract_acts(self, turn: Turn, topic: str) -> tuple[tuple[SystemAct, ...], str]:
        """Return the acts, and the active domain after the turn. `topic` is the one before it."""
        topic = self._detect_topic(turn.get_system_text()) or topic
        if turn.system_acts is None:
            acts = self._derive_acts(turn.system or "", topic)
        else:
            acts = [SystemAct(a.act, a.slot or "", a.value or "") for a in turn.system_acts]
        # Neither network sees the assistant's words, and GLAD sees no earlier turn.
        acts += [SystemAct("about", topic)] * bool(topic)
        return tuple(dict.fromkeys(acts)), self._detect_topic(turn.get_hypotheses()[0][0]) or topic

    def _detect_topic(self, text: str) -> str:
        odds: defaultdict[str, float] = defaultdict(float)
        for phrase in list_ngrams(text) if self._cues.topics else ():
            if cue := self._cues.topics.get(phrase):
                odds[cue[0]] += cue[1]
        return max(odds, key=odds.__getitem__, default="")

    def _derive_acts(self, text: str, topic: str) -> list[SystemAct]:
        ontology, acts = self._ontology, []
        attributes = [
            a for p in list_ngrams(extract_questions(text)) for a in self._cues.requests.get(p, ())
        ]
        for sentence in _SENTENCE.findall(text):
            mentions = []
            for match in ontology.find_values(split_words(sentence)):
                slots = [ontology.names[index] for index in ontology.slots[match.key]]
                slot = min(slots, key=lambda slot: get_domain(slot) != topic)
                mentions.append((slot, match.value))
            counts = Counter(slot for slot, _ in mentions)
            for slot, value in mentions:
                if "?" not in sentence:
                    acts.append(
                        SystemAct("deny" if _DENIAL.search(sentence) else "inform", slot, value)
                    )
                elif counts[slot] == 1:
                    acts.append(SystemAct("confirm", slot, value))
                else:
                    attributes.append(get_attribute(slot))
        requests = [SystemAct("request", f"{topic}-{a}" if topic else a) for a in attributes]
        return list(dict.fromkeys(requests + acts))[:_MAX_DERIVED_ACTS]
