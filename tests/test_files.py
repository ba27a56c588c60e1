import pytest

from symreg import SymregError
from symreg.files import write_output


def test_an_output_never_replaces_an_input_under_any_name(tmp_path):
    source = tmp_path / "notes.tex"
    source.write_text("mine")
    with pytest.raises(SymregError, match="also an input"):
        write_output(tmp_path / "." / "notes.tex", "slides", inputs=[source])
    assert source.read_text() == "mine"


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    target = write_output(tmp_path / "marks.csv", "old")

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("pathlib.Path.replace", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_output(target, "new")
    assert list(tmp_path.iterdir()) == [target]
    assert target.read_text() == "old"
