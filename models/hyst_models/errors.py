"""Errors that a user can cause and correct. Each message names the cause and the remedy."""


class HystError(Exception):
    """The base of all errors that are shown as a message, with no traceback."""


class InputError(HystError):
    """A turn or an edit that the tracker cannot accept."""


class CorpusError(HystError):
    """A corpus that cannot be read."""


class SchemaError(HystError):
    """A schema that cannot be read."""


class ArtifactError(HystError):
    """An artifact that is missing, damaged or unreadable by this release."""
