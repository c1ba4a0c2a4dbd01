"""The HTTP service, its client and the `hyst` command."""

# ruff: noqa: F405

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "AccessDenied",
    "Answer",
    "AsyncClient",
    "AsyncSession",
    "Change",
    "Client",
    "ClientError",
    "Conflict",
    "Conversation",
    "Entry",
    "Form",
    "HistoryPage",
    "HystError",
    "Identifier",
    "InputError",
    "InvalidRequest",
    "ModelInfo",
    "Money",
    "NotFound",
    "Person",
    "Phone",
    "Session",
    "SessionChanged",
    "SessionExpired",
    "SlotBelief",
    "SlotOptions",
    "Unavailable",
]

_ANNOTATION_NAMES = ("Identifier", "Money", "Person", "Phone", "SlotOptions")
# The module of each name that `hyst.client` does not export.
_MODULES = {
    "Conversation": "hyst.conversation",
    "Form": "hyst_models.forms.form",
    **dict.fromkeys(_ANNOTATION_NAMES, "hyst_models.forms.annotations"),
}

if TYPE_CHECKING:
    from hyst.client import *  # noqa: F403
    from hyst.conversation import Conversation
    from hyst_models.forms.annotations import Identifier, Money, Person, Phone, SlotOptions
    from hyst_models.forms.form import Form
else:
    # Lazy, so that the service does not load the client, nor the client a model runtime.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'hyst' has no attribute {name!r}")
        return getattr(import_module(_MODULES.get(name, "hyst.client")), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
