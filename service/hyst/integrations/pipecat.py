"""Pipecat processors that track a call with a hyst service. They need `pipecat-ai`."""

from hyst.integrations.portable.pipecat import BeliefFrame, StateTracker

__all__ = ["BeliefFrame", "StateTracker"]
