"""The static site, built from the registries and served from a sub-path by a host that knows nothing of it."""

import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from playwright.sync_api import expect

from symreg import check_file
from symreg.cli import main
from symreg.reports.findings import findings
from symreg.web import downloads, site

ROOT = Path(__file__).parents[2]
DOCUMENTS = [
    ROOT / "tests" / "documents" / "corpus" / name
    for name in ("ridge_unicode.txt", "matrix_factorisation.md", "map_estimate.tex", "newton_least_squares.ipynb")
]
# It has to last for several ticks, which are counted in Python's instructions.
HEAVY = r"\nabla_X tr((X^T A X + B)^{-1} (X + C)^T (X + C)^3) = 2 X (X^T A X + B)^{-1}"


class Host(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        self.server.asked.append((self.command, self.path))


def verdicts(page):
    expect(page.locator("#check .answer")).to_have_attribute("aria-busy", "false")
    labels = page.locator("#findings .finding:not(.note) .verdict").all_text_contents()
    return [label[2:].replace("carried on", "proved") for label in labels]


def open_file(page, path):
    before = page.input_value("#text")
    page.set_input_files("#file", path)
    expect(page.locator("#text")).not_to_have_value(before)


def downloaded(page, name):
    button = page.get_by_role("button", name=name)
    with page.expect_download(timeout=120_000) as download:
        button.click()
        expect(button).to_have_attribute("aria-disabled", "false")
        assert not button.locator("xpath=../p").text_content()
    return download.value.path().read_bytes()


def test_a_student_checks_homework_without_a_server_and_then_without_a_network(npm, browser, tmp_path):
    """One visit for all of it, since Python takes seconds to start."""
    folder = tmp_path / "courses" / "ml 1"
    assert main(["site", str(folder), "--problems", str(ROOT / "docs/examples/homework/problem.toml")]) == 0
    context, requests = browser.new_context(), []
    context.on("request", lambda request: requests.append(request.url))
    page = context.new_page()
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Host, directory=tmp_path)) as host:
        host.asked, address = [], f"http://127.0.0.1:{host.server_port}/courses/ml%201/"
        threading.Thread(target=host.serve_forever).start()
        try:
            page.goto(address)
            expect(page.locator("#loading")).to_contain_text("You can type")
            page.fill("#text", (ROOT / "docs/examples/homework/submissions/chain-rule.md").read_text(encoding="utf-8"))
            page.select_option("[name=kind]", "md")
            expect(page.locator("#progress")).to_contain_text("Solved")
            solution = page.input_value("#text")
            page.select_option("#problem", index=2)
            page.fill("#text", solution)
            page.select_option("[name=kind]", "md")
            verdicts(page)
            assert page.text_content("#progress").startswith("Solved")
            expect(page.locator("#loading")).to_be_hidden()

            page.select_option("#problem", "")
            for path in DOCUMENTS:
                open_file(page, path)
                expected = [finding for finding in findings(check_file(path)) if finding.judgement]
                assert verdicts(page) == [finding.label for finding in expected]
                assert all(finding.message in page.text_content("#findings") for finding in expected)

            (worker,) = page.workers
            worker.evaluate(
                "() => { const now = performance.now; performance.now = () => now.call(performance) * 1e5 }"
            )
            page.fill("#text", f"${HEAVY}$")
            expect(page.locator("#findings")).to_contain_text("this step took too long, and was stopped")
            worker.evaluate("() => { delete performance.now }")

            page.fill("#text", "$(AB)^T = B^T A^T$")
            (tmp_path / "slides.pdf").write_bytes(downloaded(page, "PDF"))
            open_file(page, tmp_path / "slides.pdf")
            expect(page.locator("#notice")).to_have_text("This is LaTeX rebuilt from slides.pdf.")
            page.click("#derive-tab")
            assert b"def gradient(" in downloaded(page, "NumPy code")
            page.click("#check-tab")
            page.fill("#text", "$(PQ)^T = Q^T P^T$")
            page.wait_for_url("**/*PQ*")
            page.evaluate("navigator.serviceWorker.ready.then(() => {})")
        finally:
            host.shutdown()
    page.reload()
    assert verdicts(page) == ["proved"]
    context.close()
    assert all(url.removeprefix("blob:").startswith(address.partition("/courses")[0]) for url in requests)
    written = {f"/courses/ml%201/{path.relative_to(folder).as_posix()}" for path in folder.rglob("*")}
    assert set(host.asked) <= {("GET", path) for path in (*written, "/courses/ml%201/")}


@pytest.fixture
def at_hand(monkeypatch):
    """In place of the downloads, for tests of what is done with them."""
    lock = json.dumps({"info": {}}).encode()
    monkeypatch.setattr(downloads, "pyodide", lambda: dict.fromkeys(downloads._PYODIDE_FILES, lock))
    monkeypatch.setattr(downloads, "wheels", lambda wanted: dict.fromkeys(wanted, b"wheel"))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_building_again_replaces_the_site_and_nothing_else(at_hand, tmp_path):
    assert main(["site", str(tmp_path)]) == 0
    (tmp_path / "CNAME").write_text("ours")
    assert main(["site", str(tmp_path), "--hints", "--let", "A symmetric"]) == 0
    built_in = json.loads((tmp_path / site.MANIFEST).read_text())["course"]
    assert built_in["hints"] and built_in["fields"]["given"] == "A symmetric"
    assert (tmp_path / "CNAME").read_text() == "ours" and not list(tmp_path.rglob("*typst*"))


def test_a_folder_with_other_files_is_refused(at_hand, tmp_path, capsys):
    (tmp_path / "index.html").write_text("the course's own")
    assert main(["site", str(tmp_path)]) == 2
    assert "not a symreg site" in capsys.readouterr().err and len(contents(tmp_path)) == 1


@pytest.mark.parametrize("option", [["--let", "A is wobbly"], ["--settings", "none.toml"], ["--problems", "none.toml"]])
def test_what_cannot_be_built_in_is_refused(at_hand, tmp_path, option):
    assert main(["site", str(tmp_path / "site"), *option]) == 2
    assert not list(tmp_path.iterdir())


def test_a_failed_download_leaves_the_old_site_or_none(at_hand, monkeypatch, tmp_path, capsys):
    assert main(["site", str(tmp_path / "old")]) == 0
    before, pyodide = contents(tmp_path), downloads.pyodide
    monkeypatch.undo()
    monkeypatch.setattr(downloads, "pyodide", pyodide)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    for name in ("old", "new"):
        assert main(["site", str(tmp_path / name), "--title", "Another"]) == 2
        assert "could not download the wheels" in capsys.readouterr().err
    assert contents(tmp_path) == before and not (tmp_path / "new").exists()


def test_a_download_with_another_hash_is_refused(npm, monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(downloads, "_PYODIDE_SHA256", "0" * 64)
    assert main(["site", str(tmp_path / "site")]) == 2
    assert "another hash" in capsys.readouterr().err and not list(tmp_path.iterdir())
    with pytest.raises(ValueError, match="could not download"):
        downloads.wheels(
            [min(downloads.WHEELS, key=lambda wheel: "mdurl" not in wheel.requirement)._replace(sha256="0" * 64)]
        )
