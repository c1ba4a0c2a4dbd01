"""An evaluation report as one HTML page that needs no other file and no network."""

import base64
import hashlib

from jinja2 import Environment, PackageLoader, StrictUndefined

from hyst.reports import tables
from hyst_models.scoring.report import Report


def render_html(report: Report, title: str) -> str:
    environment = Environment(
        loader=PackageLoader("hyst.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percent": tables.format_percent, "label": tables.format_label}
    script = environment.get_template("report.js").render()
    script_digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return environment.get_template("report.html").render(
        report=report, title=title, tables=tables, script=script, script_digest=script_digest
    )
