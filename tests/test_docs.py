"""Every example in the README and the manual is run, in a copy of docs/examples."""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from symreg.cli import main

ROOT = Path(__file__).parent.parent
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def pages_with(language):
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]:
        tokens = MarkdownIt().parse(page.read_text(encoding="utf-8"))
        blocks = [token.content for token in tokens if token.type == "fence" and token.info == language]
        if blocks:
            yield pytest.param("\n".join(blocks), id=page.name)


@pytest.fixture(autouse=True)
def in_examples(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "docs" / "examples", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "120")


@pytest.mark.parametrize("text", list(pages_with("pycon")))
def test_python_examples(text):
    examples = doctest.DocTestParser().get_doctest(text, {}, "page", None, 0)
    failed, attempted = doctest.DocTestRunner(optionflags=FLAGS).run(examples)
    assert attempted and not failed


@pytest.mark.parametrize("text", list(pages_with("console")))
def test_command_examples(text, capsys):
    for example in re.split(r"^\$ ", text.replace(" \\\n", " "), flags=re.MULTILINE)[1:]:
        command, _, expected = example.partition("\n")
        program, *words = shlex.split(command)
        assert program == "symreg"
        main(words)
        printed = "".join(capsys.readouterr())
        assert doctest.OutputChecker().check_output(expected, printed, FLAGS), f"{command}\n{printed}"
