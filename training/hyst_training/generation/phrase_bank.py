"""The generic phrase bank: named pools of templates in `phrases/*.toml`.

In a template, `{name}` is a field and `[a|b]` is a random choice.
"""

import re
import tomllib
from functools import cache
from pathlib import Path
from random import Random

_FIELD = re.compile(r"\{(\w+)\}")
_CHOICE = re.compile(r"\[([^\]]*)\]")


@cache
def load_phrase_bank() -> dict[str, list[str]]:
    pools: dict[str, list[str]] = {}
    for path in sorted(Path(__file__).with_name("phrases").glob("*.toml")):
        pools |= tomllib.loads(path.read_text(encoding="utf-8"))
    return pools


def draw_phrase(random: Random, pool: str, required: str = "", /, **fields: str) -> str:
    """Fill a template of `pool` that uses only `fields`, and at least one of those in `required`.

    `required` is a space-separated list of field names, or empty for no constraint.
    """
    template = random.choice(_filter_templates(pool, required, tuple(fields)))
    if "[" in template:
        template = _CHOICE.sub(lambda match: random.choice(match[1].split("|")), template)
    return template.format_map(fields)


@cache
def _filter_templates(pool: str, required: str, fields: tuple[str, ...]) -> list[str]:
    return [
        template
        for template in load_phrase_bank()[pool]
        if (used := set(_FIELD.findall(template))) <= set(fields)
        and (not required or used & set(required.split()))
    ]
