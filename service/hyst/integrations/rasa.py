"""A Rasa custom action that fills Rasa's slots from a hyst service. It needs `hyst[rasa]`."""

from hyst.integrations.portable.rasa import TrackState

__all__ = ["TrackState"]
