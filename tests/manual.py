"""The examples in a page of the manual, and how to run them against a service of the test's own.

Every `python` block runs, and so does every `sh` block with a line that starts with `curl`. The
line before a block can overrule that: `<!-- run -->`, or `<!-- not run: the reason -->`.
"""

import contextlib
import io
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

from hyst_testing.servers import TIMEOUT_SECONDS, create_environment

ROOT = Path(__file__).parents[1]
README_SCHEMA = ROOT / "examples" / "tours.yaml"

_SHELLS = ("sh", "bash", "shell")
_SERVICE = re.compile(r"(?:http://)?(?:localhost|127\.0\.0\.1):8000")
_OTHER_ADDRESS = re.compile(r"https?://|localhost|Client\(\)")
# What a `print` is said to show, in a comment after it.
_EXPECTED_OUTPUT = re.compile(r"^\s*print\(.*\)  # ([\[{].*)$", re.MULTILINE)
# Without this an error answer would still exit with 0.
_STRICT_CURL = 'curl() { command curl -q --silent --show-error --fail-with-body "$@"; }\n'


class Example(NamedTuple):
    location: str
    language: str
    code: str

    def run(self, url, namespace=None):
        """Run it in the current directory, with `url` for localhost:8000, and return its output."""
        assert not _OTHER_ADDRESS.search(_SERVICE.sub("", self.code)), (
            f"{self.location} must call the service as localhost:8000, and call nothing else."
        )
        code = _SERVICE.sub(url, self.code)
        if self.language == "python":
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                exec(compile(code, self.location, "exec"), {} if namespace is None else namespace)
            for expected in _EXPECTED_OUTPUT.findall(code):
                assert expected in printed.getvalue().splitlines(), (
                    self.location,
                    printed.getvalue(),
                )
            return printed.getvalue()
        env = create_environment(no_proxy="*")
        env["PATH"] = f"{Path(sys.executable).parent}:{env['PATH']}"
        result = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", _STRICT_CURL + code],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            env=env,
            timeout=TIMEOUT_SECONDS,
        )
        assert result.returncode == 0, f"{self.location}\n{result.stdout}\n{result.stderr}"
        return result.stdout


def find_examples(page):
    examples, before = [], ""
    for token in MarkdownIt().parse(page.read_text(encoding="utf-8")):
        if token.type == "fence" and not before.startswith("<!-- not run: "):
            curl = token.info in _SHELLS and re.search(r"^curl ", token.content, re.MULTILINE)
            if token.info == "python" or curl or before == "<!-- run -->":
                examples.append(
                    Example(f"{page.name}:{token.map[0] + 1}", token.info, token.content)
                )
        before = token.content.strip()
    return examples
