"""The only formatter of pydantic's validation errors. Each message names a field and a remedy."""

import difflib
from collections.abc import Iterable

from pydantic import ValidationError

_EXPECTED_FORMS = {
    "dict_type": "an object, in braces",
    "model_type": "an object, in braces",
    "list_type": "a list, in square brackets",
    "string_type": "text, in double quotes",
}


class FieldError(Exception):
    """An error in one field. The reader that catches it adds the file and the line."""

    def __init__(self, location: Iterable[str | int], message: str) -> None:
        field = "".join(
            # `repr` keeps control characters in a name from reaching the terminal.
            f"[{part}]" if isinstance(part, int) else f".{repr(part[:100])[1:-1]}"
            for part in location
        )
        super().__init__(f"field {field[1:]}: {message}" if field else message)


def convert_validation_error(error: ValidationError, fields: Iterable[str] = ()) -> FieldError:
    """Return the first error to correct. An unknown field's name is compared with `fields`."""
    details = error.errors(include_url=False, include_input=False)
    # A misspelt field is also reported as a missing one, which would hide the cause.
    detail = next((each for each in details if each["type"] == "extra_forbidden"), details[0])
    if detail["type"] == "extra_forbidden":
        name = str(detail["loc"][-1])[:100].lower()
        nearest = difflib.get_close_matches(name, set(fields) - {detail["loc"][-1]}, 1)
        remedy = f"Did you mean {nearest[0]!r}?" if nearest else "Remove it."
        message = f"there is no such field. {remedy}"
    elif detail["type"] == "missing":
        message = "it is missing. Add it."
    elif detail["type"] in _EXPECTED_FORMS:
        message = f"write it as {_EXPECTED_FORMS[detail['type']]}."
    else:
        message = detail["msg"].removeprefix("Value error, ") + "."
    return FieldError(detail["loc"], message)
