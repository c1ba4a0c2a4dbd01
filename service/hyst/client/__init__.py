"""The Python client: `Client(url).session(id).turn(text).state`."""

from hyst.client.asynchronous import AsyncClient, AsyncSession
from hyst.client.blocking import Client, Session
from hyst.client.errors import (
    AccessDenied,
    ClientError,
    Conflict,
    InvalidRequest,
    NotFound,
    SessionChanged,
    SessionExpired,
    Unavailable,
)
from hyst.responses import Answer, Change, Entry, HistoryPage, ModelInfo, SlotBelief
from hyst_models.errors import HystError, InputError

__all__ = [
    "AccessDenied",
    "Answer",
    "AsyncClient",
    "AsyncSession",
    "Change",
    "Client",
    "ClientError",
    "Conflict",
    "Entry",
    "HistoryPage",
    "HystError",
    "InputError",
    "InvalidRequest",
    "ModelInfo",
    "NotFound",
    "Session",
    "SessionChanged",
    "SessionExpired",
    "SlotBelief",
    "Unavailable",
]
