"""Run each page's examples from top to bottom, in an empty folder with ../shared beside it.

```python                  runs in the page's one namespace
```console                 each `$ cellnoise …` line runs; `> FILE` works, and `| …` is dropped
```csv title="cells.csv"   a block with a title is saved as that file
<!-- not run -->           skips the block that follows
"""

import re
import shlex
from itertools import takewhile
from pathlib import Path

import pytest
from typer.testing import CliRunner

from cellnoise.cli.main import app

ROOT = Path(__file__).resolve().parents[1]
BLOCK = re.compile(
    r"(?P<skip><!-- not run -->\s*)?^```(?P<language>\w*)(?P<info>.*)\n(?P<text>(?s:.*?))^```$",
    re.MULTILINE,
)


def examples(page):
    """The blocks that are saved or run: the first line's number, language, title and text."""
    markdown = page.read_text(encoding="utf-8")
    for block in BLOCK.finditer(markdown):
        title = re.search(r'title="(.+?)"', block["info"])
        if not block["skip"] and (title or block["language"] in ("python", "console")):
            line = markdown.count("\n", 0, block.start("text"))
            yield line, block["language"], title and title[1], block["text"]


def run_command(command):
    words = shlex.split(command, comments=True)
    arguments = list(takewhile(lambda word: word not in (">", "|"), words))
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == 0, f"cellnoise {command}\n{result.output}"
    if words[len(arguments) : -1] == [">"]:
        Path(words[-1]).write_text(result.stdout, encoding="utf-8")


def run_page(page):
    namespace = {"__name__": "example"}
    for line, language, title, text in examples(page):
        if title:
            Path(title).write_text(text, encoding="utf-8")
        elif language == "python":
            exec(compile("\n" * line + text, page, "exec"), namespace)
        else:
            for command in re.findall(r"^\$ cellnoise (.*)", text.replace("\\\n", ""), re.M):
                run_command(command)


@pytest.fixture
def folder(tmp_path, monkeypatch, shared):
    (tmp_path / "shared").symlink_to(shared)
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")


@pytest.mark.parametrize(
    "page",
    [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if any(examples(page))],
    ids=lambda page: page.name,
)
def test_examples_run(page, folder):
    run_page(page)


@pytest.mark.parametrize(
    ("broken", "error"),
    [("```python\nassert kept == 2\n```", "^$"), ("```console\n$ cellnoise fly\n```", "fly")],
)
def test_a_broken_example_fails_unless_it_is_marked(folder, broken, error):
    page = Path("page.md")
    page.write_text(f"```python\nkept = 1\n```\n\n<!-- not run -->\n\n{broken}\n")
    run_page(page)
    page.write_text(f"```python\nkept = 1\n```\n\n{broken}\n")
    with pytest.raises(AssertionError, match=error):
        run_page(page)
