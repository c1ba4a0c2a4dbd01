"""Scenarios: functions that append simulated turns to a `GenerationContext`.

A scenario returns False, without changing the context, if it does not apply to the current state.
"""
