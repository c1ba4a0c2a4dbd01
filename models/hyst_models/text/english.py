"""English word lists."""

# Words that do not tell one slot's description from another's. The base model was trained with
# this list, so a change to it needs a retraining.
STOP_WORDS = frozenset(
    """a about an and any are as at be been being by can do does e eg for g had has have her his how
    i if in is it its me my not of on or our s should so such that the their them there they this
    to user us was we were what whether which who whom will with would you your""".split()  # noqa: SIM905
)

# The symbols that are matched as a word.
SYMBOL_WORDS = {"&": "and"}
DEFINITE_ARTICLE = "the"
ARTICLES = frozenset({DEFINITE_ARTICLE, "a", "an"})
VOWELS = frozenset("aeiouy")
# What joins the alternatives in "thai or greek".
DISJUNCTIONS = frozenset({"or", "/"})
# A sentence with one of these, or with a word that ends in "n't", denies the values in it.
DENIAL_WORDS = ("no", "not", "none", "sorry")
# After "Papa John's", these show that the name is complete and is not a possessive.
WORDS_AFTER_NAME = STOP_WORDS | {
    "please",
    "instead",
    "tonight",
    "today",
    "tomorrow",
    "thanks",
    "from",
    "but",
}
