"""The error for a missing package of the `train` extra."""

from collections.abc import Iterator
from contextlib import contextmanager

from hyst_models.errors import HystError


@contextmanager
def require_training_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise HystError(
            f'Training needs {error.name}. In a clone of hyst, run: pip install ".[train]"'
        ) from error
