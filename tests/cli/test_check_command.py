import io
import json
import sys

import pytest

import symreg
from symreg.cli import main

QUADRATIC = r"\nabla_x x^T A x = 2Ax"
HOMEWORK = r"""Let $X \in \mathbb{R}^{n \times d}$ and $J(w) = \|Xw - y\|^2$. Then
\begin{align*}
J(w) &= w^T X^T X w - 2 y^T X w + y^T y \\
\nabla_w J &= 2 X^T X w + 2 X^T y
\end{align*}
"""


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "hw.tex").write_text(HOMEWORK)
    (tmp_path / "right.tex").write_text(HOMEWORK.replace("+ 2 X^T y", "- 2 X^T y"))

    def run(*words):
        status = main(["check", *words])
        return status, *capsys.readouterr()

    return run


def marked(printed):
    """The text that stands above the first line of carets."""
    lines = printed.splitlines()
    at = next(at for at, line in enumerate(lines) if line.strip().startswith("^"))
    return "".join(letter for letter, mark in zip(lines[at - 1], lines[at], strict=False) if mark == "^")


@pytest.mark.parametrize(
    ("words", "status"),
    [
        (["(AB)^T = B^T A^T"], 0),
        (["-(x - y) = y - x"], 0),
        (["AB = BA"], 1),
        (["A + A^T = A", "--let", "A in R^(m x n)"], 1),
        (["A = = B"], 3),
        (["A = = B", "AB = BA"], 1),
        (["right.tex"], 0),
        (["hw.tex"], 1),
        (["."], 1),
        (["right.tex", "--hints", "hw.tex"], 1),
        (["A = A^T", "--let", "A symmetric", "-A = -A^T"], 0),
        (["-x<1", "--let", "x>0"], 0),
        (["A = A", "--layout", "sideways"], 2),
    ],
)
def test_exit_status(run, words, status):
    assert run(*words)[0] == status


@pytest.mark.parametrize("name", ["hw2.tex", "hw.txe", "my homework.docx", "notes/", "homework", "a=b.md"])
def test_a_mistyped_file_name_is_a_bad_file(run, name):
    status, printed, error = run(name)
    assert (status, printed) == (2, "")
    assert name.rstrip("/") in error


def test_a_bad_file_does_not_stop_the_others(run):
    status, printed, error = run("missing.tex", "hw.tex")
    assert status == 2 and "hw.tex:4  refuted" in printed and "missing.tex" in error


def test_nothing_to_check(run, tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "prose.md").write_text("Only words.")
    assert run("empty")[0] == run("prose.md")[0] == 3


def test_a_refuted_claim_is_marked_repaired_and_worked_out(run):
    printed = run(QUADRATIC)[1]
    assert printed.startswith("refuted: true only if A is symmetric")
    assert marked(printed) == "2Ax"
    assert f"^^^  in general {symreg.check(QUADRATIC).repair.partition(' = ')[2]}" in printed
    assert "the left side is" in printed and "A ∈ ℝ^{n×n}" in printed


def test_a_report_shows_the_place_the_source_and_the_coverage(run):
    printed = run("hw.tex")[1]
    assert printed.startswith("hw.tex:4  refuted")
    assert "2 X^T y" in marked(printed) and "X w" not in marked(printed)
    assert printed.endswith("hw.tex: checked 2 of 2 steps: 1 proved, 1 refuted\n")
    assert "hw.tex:3" not in printed
    assert "hw.tex:3  proved" in run("hw.tex", "--all")[1] and "hw.tex:1  definition" in run("hw.tex", "--all")[1]


def test_json_is_an_object_for_one_target_and_a_list_for_several(run):
    claim = json.loads(run(QUADRATIC, "--json")[1])
    assert (claim["verdict"], claim["mistake"], claim["shapes"]["A"]) == ("refuted", "needs-assumption", ["n", "n"])
    assert claim["counterexample"]["sizes"] == {"n": 2}
    wrong, right = json.loads(run(".", "--json")[1])
    assert [(step["line"], step["mistake"]) for step in wrong["steps"]] == [(3, None), (4, "sign")]
    assert (right["verdict"], right["checked"], right["total"]) == ("proved", 2, 2)


def test_hints_give_no_answer_in_any_format(run, tmp_path):
    def everything(*words):
        printed = run("hw.tex", "--all", "--html", "out.html", *words)[1]
        data = json.dumps(json.loads(run("hw.tex", "--json", *words)[1]), ensure_ascii=False)
        return printed, data, (tmp_path / "out.html").read_text(encoding="utf-8")

    for full, hinted in zip(everything(), everything("--hints"), strict=True):
        for giveaway in ("left side", "should be", "− 2Xᵀy"):
            assert giveaway not in hinted
        assert "left side" in full and "check the signs" in hinted
    assert "symmetric" not in run(QUADRATIC, "--hints")[1] + run(QUADRATIC, "--hints", "--json")[1]


def test_the_page_stands_alone_and_keeps_text_as_text(run, tmp_path):
    (tmp_path / "<b>.txt").write_text("x + 1 = <script>alert(1)</script> + \\unknown\n")
    run("<b>.txt", "hw.tex", "--html", "out.html")
    page = (tmp_path / "out.html").read_text(encoding="utf-8")
    assert "<math" in page and "&lt;b&gt;.txt" in page
    assert not any(text in page for text in ("<script", "<b>.txt", "src=", "<link"))


def test_an_output_never_replaces_the_document(run, tmp_path):
    assert run("right.tex", "--slides", "right.tex")[0] == run("hw.tex", "--html", "right.tex")[0] == 2
    assert (tmp_path / "right.tex").read_text().startswith("Let")


def test_slides_are_made_only_of_a_correct_document(run, tmp_path):
    assert run("hw.tex", "--slides", "deck.md")[0] == 1 and not (tmp_path / "deck.md").exists()
    assert run("right.tex", "--slides", "deck.md")[0] == run("deck.md")[0] == 0


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_a_terminal_without_unicode_gets_plain_spellings(monkeypatch, encoding):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding=encoding))
    assert main(["check", r"\nabla_\theta \theta^T A \theta = 2A\theta"]) == 1
    printed = sys.stdout.buffer.getvalue().decode(encoding)
    assert marked(printed) == "2A theta" and "A^T" in printed


def test_a_document_cannot_send_commands_to_the_terminal(run, tmp_path):
    (tmp_path / "odd.md").write_text("\x1b[2J 梯度 $AB = BA$\n", encoding="utf-8")
    assert "\x1b" not in run("odd.md")[1]
