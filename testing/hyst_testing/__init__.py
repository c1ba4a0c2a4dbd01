"""Support code for tests, benchmarks and scripts. It is not in the wheel."""
