"""What the plots draw."""

import numpy as np
import pytest

import symreg

DATA = {"x": [1, 2, 3, 4], "z": [1, 0, 2, 7], "g": ["_a", "_a", "$\\b$", "$\\b$"], "y": [2, 3, 7, 8]}


def test_the_fitted_line():
    x, y = symreg.fit(DATA, "y ~ x", exact=True).plot().axes[0].lines[0].get_data()
    assert (x[0], x[-1], y) == (1, 4, pytest.approx(2.2 * x - 0.5))


def test_a_line_for_each_label_whose_text_stays_text(tmp_path):
    axes = symreg.fit(DATA, "y ~ x + g").plot("fit", tmp_path / "lines.svg").axes[0]
    assert [text.get_text() for text in axes.get_legend().get_texts()] == ["$\\b$", "_a"]
    assert axes.lines[0].get_ydata() - axes.lines[1].get_ydata() == pytest.approx(3)
    assert "<svg" in (tmp_path / "lines.svg").read_text()


def test_the_plane_the_pairs_and_the_residuals():
    result = symreg.fit(DATA, "y ~ x + z")
    assert result.plot("fit").axes[0].name == "3d"
    assert np.array(result.plot("pairs").axes[6].collections[0].get_offsets()).T.tolist() == [DATA["x"], DATA["y"]]
    assert np.array(result.plot("residuals").axes[0].collections[0].get_offsets())[:, 1] == pytest.approx(
        result.residuals()
    )


def test_the_loss_for_each_rate():
    result = symreg.fit(DATA, "y ~ x")
    sweep = result.descent([0.1, 5])
    scaled = result.plot("descent", descent=sweep).axes[1]
    assert [line.get_label() for line in scaled.lines] == ["0.1: converged", "5: diverged", "normal equations"]
    assert scaled.lines[0].get_ydata() == pytest.approx(sweep.runs[2].losses)


def test_a_plot_never_replaces_the_data(tmp_path):
    path = tmp_path / "data.png"
    path.write_text("x,y\n1,2\n2,3\n")
    with pytest.raises(symreg.SymregError, match="also an input"):
        symreg.fit(path, "y ~ x").plot("fit", path)
