"""`hyst-train generate`. Its imports are lazy, so that `--help` is quick."""

import json
import os
import shlex
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import BadParameter, Option

from hyst_models.console.options import LocaleOption, TimezoneOption
from hyst_models.console.output import format_count, print_line
from hyst_models.schema_import.options import ImportOptions
from hyst_training.extras import require_training_extra

if TYPE_CHECKING:
    from hyst_training.llm_generation.runner import RunResult

_MAX_LISTED_REASONS = 5
_RESERVED_FIELDS = ("model", "messages", "stream")


def generate(
    schema: Annotated[Path, Option(help="The slots and intents.")],
    out: Annotated[Path, Option(help="The corpus to create: a .jsonl or .jsonl.gz file.")],
    endpoint: Annotated[
        str, Option(help="An OpenAI-compatible API's base URL, such as http://localhost:8080/v1.")
    ],
    model: Annotated[str, Option(help="The language model's name at the endpoint.")],
    locale: LocaleOption = None,
    timezone: TimezoneOption = None,
    dialogues: Annotated[int, Option(min=1, help="How many dialogues to write.")] = 200,
    seed: Annotated[int, Option(help="Selects the dialogues' plans.")] = 1,
    concurrency: Annotated[int, Option(min=1, max=256, help="Simultaneous requests.")] = 4,
    timeout: Annotated[int, Option(min=1, max=86_400, help="Seconds for each request.")] = 300,
    retries: Annotated[int, Option(min=0, help="Retries of a failed request.")] = 4,
    request_fields: Annotated[
        str, Option(help="A JSON object to merge into each request. null removes a field.")
    ] = "{}",
) -> None:
    """Write a labelled corpus with a language model. If it is stopped, run it again to resume.

    The endpoint's API key, if it needs one, is read from HYST_LLM_API_KEY.
    """
    from hyst_models.schema_file import read_schema
    from hyst_training.llm_generation.endpoint import (
        API_KEY_VARIABLE,
        EndpointSettings,
        parse_endpoint_url,
    )

    try:
        url = parse_endpoint_url(endpoint)
    except ValueError as error:
        raise BadParameter(str(error), param_hint="--endpoint") from None
    api_key = os.environ.get(API_KEY_VARIABLE, "").strip()
    fields = _parse_request_fields(request_fields)
    with require_training_extra():
        from hyst_training.llm_generation.runner import RunSettings, generate_corpus

        result = generate_corpus(
            read_schema(schema, ImportOptions(locale, timezone)),
            out,
            EndpointSettings(url, model, api_key, timeout, retries, fields),
            RunSettings(dialogues, seed, concurrency),
        )
    _print_summary(result, out)
    options = {"--schema": schema, "--locale": locale, "--timezone": timezone, "--train": out}
    arguments = [str(part) for option in options.items() if option[1] for part in option]
    print_line(f"Train on it with: hyst-train fit {shlex.join(arguments)} --out DIRECTORY")


def _parse_request_fields(text: str) -> dict[str, Any]:
    try:
        fields = json.loads(text)
        # A request cannot hold NaN or a lone surrogate, both of which `json.loads` accepts.
        json.dumps(fields, allow_nan=False, ensure_ascii=False).encode()
    except ValueError:
        fields = None
    if not isinstance(fields, dict) or fields.keys() & _RESERVED_FIELDS:
        raise BadParameter(
            'it must be a JSON object, such as {"temperature": 0.9}, that sets none of '
            f"{', '.join(_RESERVED_FIELDS)}.",
            param_hint="--request-fields",
        )
    return fields


def _print_summary(result: RunResult, output_path: Path) -> None:
    dialogues = [outcome.dialogue for outcome in result.outcomes if outcome.dialogue]
    kept_count = sum(len(dialogue.turns) for dialogue in dialogues)
    dropped_counts: Counter[str] = Counter()
    for outcome in result.outcomes:
        if outcome.dropped_turn_count:
            dropped_counts[outcome.reason] += outcome.dropped_turn_count
    print_line(f"Wrote {format_count(len(dialogues), 'dialogue')} to {output_path}.")
    print_line(f"The endpoint reported {result.token_summary}.")
    print_line(f"Kept {format_count(kept_count, 'turn')} and dropped {dropped_counts.total():,}.")
    for reason, turn_count in dropped_counts.most_common(_MAX_LISTED_REASONS):
        print_line(f"  {turn_count:>5,}  {reason}")
