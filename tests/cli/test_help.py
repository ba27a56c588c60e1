import shlex
import shutil
from importlib.metadata import version
from pathlib import Path

import pytest

from symreg.cli import BAD_CALL, COMMANDS, main
from symreg.web import server

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"


def printed_by(words, capsys):
    with pytest.raises(SystemExit, match="0"):
        main(words)
    return capsys.readouterr().out


def test_version(capsys):
    assert printed_by(["--version"], capsys) == f"symreg {version('symreg-verify')}\n"


def test_the_name_alone_lists_the_commands(capsys):
    assert main([]) == BAD_CALL
    assert "symreg check" in capsys.readouterr().err


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_every_example_in_the_help_runs(command, capsys, tmp_path, monkeypatch):
    text = printed_by([*command.split(), "--help"], capsys)
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path / "homework" if "docs/examples/homework" in text else tmp_path)
    monkeypatch.setattr(server.uvicorn.Server, "run", lambda *_: None)
    monkeypatch.setattr("symreg.cli.site.write_site", lambda *_: 0)
    examples = [shlex.split(line)[1:] for line in text.splitlines() if line.startswith("  symreg ")]
    assert examples
    for words in examples:
        assert main(words) != BAD_CALL, capsys.readouterr().err
