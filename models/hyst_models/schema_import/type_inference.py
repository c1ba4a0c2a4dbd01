"""The slot type of a scalar JSON Schema node, from its format, type, name and pattern."""

import re
from collections.abc import Collection

from hyst_models.schema import split_identifier
from hyst_models.schema_import.references import Node, Path, UnmappedError
from hyst_models.slot_types.masks import MAX_MASK_LENGTH

# Not a slot type: such a field becomes a `date` slot and a `time` slot.
DATE_TIME = "date-time"

TYPES_BY_FORMAT = {
    **{name: name for name in ("date", "time", "duration", "email", "phone", "person", "money")},
    "identifier": "identifier",
    "time-range": "time_range",
    "date-time": DATE_TIME,
    "datetime": DATE_TIME,
    "idn-email": "email",
    "time-delta": "duration",
    "tel": "phone",
    "e164": "phone",
    "phone-number": "phone",
    "currency": "money",
    "decimal": "number",
}
_BINARY_FORMATS = ("binary", "byte", "base64", "base64url")
_PERSON = (
    "applicant|attendee|author|buyer|caller|cardholder|client|contact|customer|doctor|driver|"
    "employee|guest|holder|member|owner|passenger|patient|payee|person|recipient|sender|student|"
    "tenant|travell?er|visitor"
)
# Each pattern is matched at the end of the field's words. The first match wins.
_NAME_PATTERNS = {
    slot_type: re.compile(rf"\b(?:{pattern})(?:e?s)?$")
    for slot_type, pattern in {
        "email": "e ?mail(?: address)?",
        "phone": "(?:phone|telephone|tel|mobile|fax)(?: number| no)?|"
        "(?:cell|contact|callback) number",
        DATE_TIME: "date ?time",
        "date": r"date|date of \w+|dob|birthday|birthdate",
        "time": r"time|time of \w+",
        "duration": "duration",
        "person": f"(?:{_PERSON}|full|first|last|given|family) name|surname|forename",
        "money": "amount|budget|price|cost|fee|fare|salary|income|deposit|balance|rent",
        "identifier": "id|ref|reference|sku|iban|postcode|zip|zipcode|plate|"
        r"(?:post|postal|zip|promo|voucher|coupon|discount|confirmation|booking) code|\w+ number",
    }.items()
}
_PERSON_DESCRIPTION = re.compile(
    rf"\b(?:(?:{_PERSON}|user)(?:['’]s)?|your|full) name\b|\bname of the (?:{_PERSON})\b", re.I
)
_ISO_DATE_TIME = re.compile(r"yyyy-mm-dd[t ]hh|\d{4}-\d\d-\d\dT\d|rfc ?3339|date and time", re.I)
_ISO_DATE = re.compile(r"yyyy-mm-dd|\b\d{4}-\d\d-\d\d\b", re.I)
# A bare `amount` is as often a quantity as a sum of money.
_QUANTITY = re.compile(r"\b(?:cents|pence|minor|units?|grams|litres|liters|quantity|number of)\b")
_BIRTH = re.compile(r"\b(?:birth|birthday|birthdate|dob)\b")
_PATTERN_TOKEN = re.compile(r"(\[[^\]]*\]|\\.|[^\\\[\](){}.*+?|^$])(?:\{([0-9]{1,2})\})?")
_PLACEHOLDERS = {
    **dict.fromkeys((r"\d", "[0-9]"), "9"),
    **dict.fromkeys(("[A-Z]", "[A-Za-z]", "[a-zA-Z]"), "A"),
    **dict.fromkeys(("[A-Z0-9]", "[0-9A-Z]", r"[A-Z\d]", "[A-Za-z0-9]", "[a-zA-Z0-9]"), "X"),
    r"\s": " ",
}
_TYPES_BY_MASK = {"9999-99-99": "date", "99:99": "time"}


def infer_type(node: Node, path: Path, sibling_names: Collection[str]) -> str:
    """Return a slot type's name or DATE_TIME. Raise `UnmappedError` if there is none."""
    if (format_name := get_format(node)) in _BINARY_FORMATS or "contentEncoding" in node:
        raise UnmappedError("it holds binary data")
    if format_name in TYPES_BY_FORMAT:
        return TYPES_BY_FORMAT[format_name]
    types = node.get("type", {"string"})
    if not types or types - {"string", "integer", "number", "boolean"}:
        raise UnmappedError(
            f"its type {'/'.join(sorted(types))[:100] or 'null'!r} has no slot type"
        )
    if types == {"boolean"}:
        return "boolean"
    words = split_identifier(" ".join(path[-2:]))
    description = node.get("description", "")[:1000]
    named_type = next((name for name, p in _NAME_PATTERNS.items() if p.search(words)), None)
    if named_type == "money" and (
        "currency" in sibling_names or _QUANTITY.search(description.lower())
    ):
        named_type = None
    if "string" in types:
        return "text" if format_name else _infer_string_type(node, words, description, named_type)
    if named_type == "money" or (named_type == "identifier" and types == {"integer"}):
        return named_type
    can_be_negative = str(node.get("minimum", node.get("exclusiveMinimum"))).startswith("-")
    return "count" if types == {"integer"} and not can_be_negative else "number"


def _infer_string_type(node: Node, words: str, description: str, named_type: str | None) -> str:
    mask = convert_pattern(node.get("pattern", ""))
    if mask in _TYPES_BY_MASK:
        return _TYPES_BY_MASK[mask]
    if named_type in (None, "date", "time") and _ISO_DATE_TIME.search(description):
        return DATE_TIME
    if named_type is None and _ISO_DATE.search(description):
        return "date"
    if named_type is None and words.endswith("name") and _PERSON_DESCRIPTION.search(description):
        return "person"
    return named_type or ("identifier" if mask else "text")


def get_format(node: Node) -> str:
    return str(node.get("format", "")).strip().lower().replace("_", "-")


def is_birth_date(path: Path) -> bool:
    return bool(_BIRTH.search(split_identifier(path[-1])))


def convert_pattern(pattern: str) -> str | None:
    """Return the mask for a regular expression of fixed length, such as `^[A-Z]{2}-\\d{4}$`."""
    body, mask, index = pattern.removeprefix("^").removesuffix("$"), "", 0
    while token := _PATTERN_TOKEN.match(body, index):
        character = _PLACEHOLDERS.get(token[1])
        # In a mask, A, 9 and X cannot be literals, and lower case is not kept.
        if not character and re.fullmatch(r"[B-WYZ0-8]|\\?[-/:# _]|\\\.", token[1]):
            character = token[1][-1]
        if not character or len(mask := mask + character * int(token[2] or 1)) > MAX_MASK_LENGTH:
            return None
        index = token.end()
    return mask if index == len(body) and set(mask) & set("A9X") else None
