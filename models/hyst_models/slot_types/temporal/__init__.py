"""The grammars and sample generators of dates, times, time ranges and durations."""
