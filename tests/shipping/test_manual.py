import pytest

from manual import README_SCHEMA, ROOT, Example, find_examples

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if find_examples(page)], ids=lambda page: page.name
)
def test_a_pages_examples_run_in_order(page, start_server, tmp_path, monkeypatch):
    # A service for each page, since pages use the same session ids.
    options = ["--model", README_SCHEMA] if page.name == "README.md" else []
    url = start_server(*options).url
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HYST_URL", url)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    namespace = {"__name__": "__main__"}
    for example in find_examples(page):
        example.run(url, namespace)


def test_the_readme_shows_the_schema_that_it_serves():
    assert README_SCHEMA.read_text() in (ROOT / "README.md").read_text()


def test_which_blocks_count_as_examples(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "```python\n1\n```\n```sh\ncurl 2\n```\n```sh\n3\n```\n```json\n4\n```\n"
        "<!-- not run: it is a fragment -->\n```python\n5\n```\n<!-- run -->\n```sh\n6\n```\n"
    )
    assert [example.code.strip() for example in find_examples(page)] == ["1", "curl 2", "6"]


@pytest.mark.parametrize(
    ("language", "code"),
    [("sh", "curl localhost:8000/nothing | cat"), ("python", "print([1])  # [2]")],
)
def test_a_wrong_example_fails(server_url, language, code):
    with pytest.raises(AssertionError):
        Example("page.md:1", language, code).run(server_url)
