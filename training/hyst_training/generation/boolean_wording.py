"""Questions and statements for a boolean slot, derived from its description or its questions."""

import re
from collections.abc import Sequence
from random import Random

from hyst_training.generation.phrase_bank import draw_phrase

_SAMPLE_COUNT = 24
_WHETHER = re.compile(r"(?:whether|if|true if)(?: or not)? (.+)", re.IGNORECASE)
_USER_CLAUSE = re.compile(
    r"(?:the )?(?:user|customer|caller|client|patient|guest|member|tenant|passenger|they) "
    r"(is|are|has|have|would like|\w+s|want|need) (.+)",
    re.IGNORECASE,
)
_COPULA = re.compile(r"(.+?) (is|are|should|has|have|will|can|must|was|were) (.+)")
# How a question starts, and how the user's affirmative and negative statements then do.
_STATEMENT_STARTS = {
    "Do you": ("I", "I don't"),
    "Are you": ("I'm", "I'm not"),
    "Have you": ("I have", "I haven't"),
    "Did you": ("I did", "I didn't"),
    "Will you": ("I'll", "I won't"),
    "Can you": ("I can", "I can't"),
    "Would you like": ("I'd like", "I wouldn't like"),
    "Is it": ("It's", "It isn't"),
    "Is this": ("This is", "This is not"),
    "Is there": ("There's", "There isn't"),
    "Has it": ("It has", "It hasn't"),
    "Should it": ("It should", "It shouldn't"),
    **dict.fromkeys(("Shall I", "Shall we", "Should I", "Should we"), ("Please", "Don't")),
    **dict.fromkeys(("Can we", "May we"), ("You can", "You can't")),
    "Want": ("I want", "I don't want"),
    "Need": ("I need", "I don't need"),
}
_QUESTION = re.compile(rf"({'|'.join(_STATEMENT_STARTS)}) ([^.,?!]+)\?")
# A question with one of these words has no statement by rule.
_IRREGULAR = re.compile(r"\b(?:or|mind|ever|any\w*|yet|not|you'\w+|we'\w+|you are)\b|n't")
_PRONOUNS = {"you": "me", "your": "my", "yours": "mine", "yourself": "myself"}
_PRONOUNS |= {"we": "you", "us": "you", "our": "your", "me": "you", "I": "you"}


def convert_question(question: str) -> tuple[str, str] | None:
    """Return the user's statements that mean yes and no to `question`, if a rule gives them."""
    match = _QUESTION.fullmatch(question)
    if not match or _IRREGULAR.search(question):
        return None
    rest = " ".join(_PRONOUNS.get(word, word) for word in match[2].split())
    yes, no = _STATEMENT_STARTS[match[1]]
    return f"{yes} {rest}.", f"{no} {rest}."


def derive_boolean_wording(
    random: Random, description: str, nouns: Sequence[str]
) -> tuple[list[str], dict[str, list[str]]]:
    """Return questions, and statements by value, from a description such as "whether X is Y"."""
    match = _WHETHER.match(description)
    clause = match[1] if match else ""
    questions: list[str] = []
    yes: list[str] = []
    no: list[str] = []
    if match := _USER_CLAUSE.fullmatch(clause):
        verb, rest = match[1], re.sub(r"\btheir\b", "my", match[2])
        asked = re.sub(r"\btheir\b", "your", match[2])
        if verb in ("is", "are"):
            questions, yes, no = [f"Are you {asked}?"], [f"I'm {rest}."], [f"I'm not {rest}."]
        else:
            verb = {"has": "have", "would like": "want"}.get(verb, verb.removesuffix("s"))
            questions = [f"Do you {verb} {asked}?"]
            yes, no = [f"I {verb} {rest}."], [f"I don't {verb} {rest}."]
    elif match := _COPULA.fullmatch(clause):
        subject, verb, rest = match.groups()
        sentence = subject[0].upper() + subject[1:]
        yes = [f"{sentence} {verb} {rest}."]
        if verb in ("has", "have") and not rest.startswith("been"):
            auxiliary = "does" if verb == "has" else "do"
            questions = [f"{auxiliary.capitalize()} {subject} have {rest}?"]
            no = [f"{sentence} {auxiliary}n't have {rest}."]
        else:
            questions = [f"{verb.capitalize()} {subject} {rest}?"]
            no = [f"{sentence} {verb} not {rest}."]
    elif clause.startswith("to "):
        questions = [f"Shall we {clause[3:]}?", f"Would you like {clause}?"]
        yes, no = [f"Please {clause[3:]}."], [f"Don't {clause[3:]}."]

    def extend(derived: list[str], pool: str) -> list[str]:
        drawn = [draw_phrase(random, pool, noun=random.choice(nouns)) for _ in range(_SAMPLE_COUNT)]
        return derived * (_SAMPLE_COUNT // 2) + drawn

    statements = {"yes": extend(yes, "boolean_yes"), "no": extend(no, "boolean_no")}
    return extend(questions, "ask_boolean"), statements
