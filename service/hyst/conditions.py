"""The conditions on a request: If-Match, If-None-Match and Idempotency-Key."""

from dataclasses import dataclass

from hyst.errors import PreconditionFailedError


@dataclass(frozen=True)
class Conditions:
    # The digests under which the Idempotency-Key may be stored. A new record takes the first.
    key_digests: tuple[str, ...] = ()
    request_digest: str = ""
    # Entity tags without their quotes, where "*" matches any. None if the header is absent.
    if_match: tuple[str, ...] | None = None
    if_none_match: tuple[str, ...] | None = None

    def matches_cached(self, tag: str) -> bool:
        """Whether If-None-Match matches `tag`, which is empty if the resource does not exist."""
        return _matches_any(tag, self.if_none_match or ())

    def check_write(self, resource: str, tag: str) -> None:
        """Raise `PreconditionFailedError` unless a `resource` with entity tag `tag` qualifies."""
        if self.if_match is not None and not tag:
            raise PreconditionFailedError(
                f"If-Match was sent, but there is no such {resource}: it may have expired or "
                "been deleted. To create it again, omit If-Match."
            )
        if self.if_match is not None and not _matches_any(tag, self.if_match):
            raise PreconditionFailedError(
                f"The {resource} is at revision {tag}, not the one in If-Match. "
                f"GET the {resource} for its current state."
            )
        if self.matches_cached(tag):
            raise PreconditionFailedError(
                f"The {resource} exists at revision {tag}, which If-None-Match excludes."
            )


def _matches_any(tag: str, tags: tuple[str, ...]) -> bool:
    return bool(tag) and (tag in tags or "*" in tags)
