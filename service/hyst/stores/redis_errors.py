"""Classification of redis-py's errors."""

from redis import exceptions
from redis.asyncio.sentinel import MasterNotFoundError

REDIS_ERRORS = (exceptions.RedisError, exceptions.RedisClusterException, OSError)
# A retry within the same request cannot succeed after these.
PERMANENT_ERRORS: dict[type[BaseException], str] = {
    exceptions.AuthenticationError: "Redis refused the user or password in the store URL",
    exceptions.NoPermissionError: "the Redis user lacks a permission",
    exceptions.OutOfMemoryError: "Redis is out of memory",
    exceptions.MovedError: "Redis is a Cluster, so the store URL must start with redis+cluster://",
}
_REASON_BY_CODE = {
    "NOREPLICAS": "Redis has fewer replicas than its min-replicas-to-write",
    "MISCONF": "Redis cannot write to its disk",
}


class ReplicationError(exceptions.RedisError):
    """The primary ran the command, but not all of its replicas confirmed it."""


def describe_failure(error: BaseException) -> str:
    """Describe `error` without its message, which may quote a command's arguments."""
    if isinstance(error, MasterNotFoundError):
        return "no Sentinel reports a primary. Check its name, and sentinel_password"
    if isinstance(error, ReplicationError):
        return "Redis's replicas did not confirm the call"
    if isinstance(error, exceptions.ReadOnlyError):
        return "Redis is a read-only replica"
    if reason := _REASON_BY_CODE.get(str(error).partition(" ")[0]):
        return reason
    causes = [error]
    while (cause := causes[-1].__cause__ or causes[-1].__context__) and cause not in causes:
        causes.append(cause)
    for cause in causes:
        if type(cause) in PERMANENT_ERRORS:
            return PERMANENT_ERRORS[type(cause)]
    if isinstance(error, TimeoutError):
        return "Redis did not answer in time"
    return f"the call to Redis failed with {type(causes[-1]).__name__}"
