"""`hyst evaluate`: score a model on a corpus, through the code that serves it."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hyst.commands.options import JsonOption, ModelOption
from hyst_models.console.options import LocaleOption, TimezoneOption
from hyst_models.schema_import.options import ImportOptions


def evaluate(
    corpus: Annotated[Path, Argument(help="Labelled dialogues: a .jsonl or .jsonl.gz file.")],
    model: ModelOption = None,
    locale: LocaleOption = None,
    timezone: TimezoneOption = None,
    as_json: JsonOption = False,
    html: Annotated[
        Path | None, Option(metavar="FILE", help="Also write the report as a web page.")
    ] = None,
    errors: Annotated[int, Option(min=0, max=100, help="The number of errors to print.")] = 5,
    url: Annotated[
        str | None, Option(help="Replay over HTTP against this service, and delete its sessions.")
    ] = None,
    api_key: Annotated[
        str | None, Option(envvar="HYST_API_KEY", help="The key for --url, if it needs one.")
    ] = None,
) -> None:
    """Score a model on a corpus: joint goal accuracy, calibration and the worst errors."""
    import json

    from hyst.commands.evaluation import check_html_path, evaluate_locally, write_html
    from hyst.reports.text import print_report

    if html:
        check_html_path(html, corpus)
    if url is None:
        evaluation = evaluate_locally(corpus, model, ImportOptions(locale, timezone))
    else:
        from hyst.commands.replay import evaluate_over_http

        evaluation = evaluate_over_http(corpus, model, url, api_key)
    title = f"{evaluation.model_name} ({evaluation.model_version}) on {corpus.name}"
    if as_json:
        header = {
            "model": {"name": evaluation.model_name, "version": evaluation.model_version},
            "corpus": str(corpus),
        }
        print(json.dumps(header | evaluation.report.model_dump(), indent=2))
    else:
        print_report(evaluation.report, title, errors)
    if html:
        write_html(html, evaluation.report, title)
