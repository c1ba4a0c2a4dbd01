"""Converters, networks, recipes and the `hyst-train` command."""

import os

# How long an idle thread of torch's spins before it sleeps, read when torch is imported. With
# the default of 300,000, a run is several times slower if anything else wants one of its cores.
os.environ.setdefault("GOMP_SPINCOUNT", "3000")
