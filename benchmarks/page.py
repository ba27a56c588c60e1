"""From an edit in Chromium to the frame that shows its answer, under `symreg serve` and on a static site."""

import re
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import Page, sync_playwright

from benchmarks.timing import duration, table

TEN_STEPS = r"""Problem %(number)d
J(w) = \frac{1}{n} \|y - Xw\|^2 + %(number)d \lambda \|w\|^2
  = \frac{1}{n} (y - Xw)^T (y - Xw) + %(number)d \lambda w^T w
  = \frac{1}{n} (y^T - w^T X^T) (y - Xw) + %(number)d \lambda w^T w
  = \frac{1}{n} (y^T y - y^T X w - w^T X^T y + w^T X^T X w) + %(number)d \lambda w^T w
  = \frac{1}{n} (y^T y - 2 y^T X w + w^T X^T X w) + %(number)d \lambda w^T w

\nabla_w (w^T X^T X w) = 2 X^T X w

\nabla_w J = \frac{1}{n} (%(sign)s 2 X^T y + 2 X^T X w) + %(twice)d \lambda w
  = \frac{2}{n} X^T (Xw %(sign)s y) + %(twice)d \lambda w
  = (\frac{2}{n} X^T X + %(twice)d \lambda I) w %(sign)s \frac{2}{n} X^T y
Set the gradient to zero:
(X^T X + %(number)d n \lambda I) w = %(other)s X^T y
\implies w = %(other)s (X^T X + %(number)d n \lambda I)^{-1} X^T y

"""
GIVENS = "X in R^(n x d)\n\\lambda > 0"
EDITED = r"(y^T - w^T X^T) (y - Xw) + 3 \lambda w^T w"
# Each round types a line that was never seen, so that none of it is remembered.
EDITS = {
    "a right line": r"(y^T - w^T X^T) (y - Xw) + 3 \lambda w^T w + %(round)d - %(round)d",
    "a wrong line": r"(y^T - w^T X^T) (y - Xw) + 1%(round)d \lambda w^T w",
    "a half-typed line": r"(y^T - w^T X^T) (y - Xw) + 3 \lambda (w^T + %(round)d",
    "one more line": EDITED + "\n  = " + r"\frac{1}{n} \|Xw - y\|^2 + 3 \lambda w^T w + %(round)d - %(round)d",
}
ROUNDS = 15
CORPUS = Path(__file__).parent.parent / "tests" / "documents" / "corpus"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
TYPE_AND_WAIT = """(text) => new Promise((resolve) => {
  const [area, answer] = [document.querySelector("#text"), document.querySelector("#check .answer")];
  const start = performance.now();
  const drawn = () => setTimeout(() => resolve((performance.now() - start) / 1000));
  const watch = new MutationObserver(() => {
    if (answer.ariaBusy !== "false") return;
    watch.disconnect();
    requestAnimationFrame(drawn);
  });
  watch.observe(answer, { attributes: true });
  area.value = text;
  area.dispatchEvent(new Event("input", { bubbles: true }));
})"""


def text(tens: int, wrong_in: range = range(0)) -> str:
    signs = {True: {"sign": "+", "other": "-"}, False: {"sign": "-", "other": ""}}
    return "".join(TEN_STEPS % {"number": n, "twice": 2 * n, **signs[n in wrong_in]} for n in range(2, tens + 2))


def homeworks() -> str:
    names = "matrix_factorisation ridge_towards_prior logistic_convexity pca_first_component overdetermined_systems"
    texts = ((CORPUS / f"{name}.md").read_text(encoding="utf-8") for name in names.split())
    return "\n\n".join(f"# Problem {n}\n" + re.sub("(?m)^#", "###", text) for n, text in enumerate(texts, 1))


class Host(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def served() -> Iterator[str]:
    command = [sys.executable, "-m", "symreg", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://\S+", server.stdout.readline())[0]
        finally:
            server.terminate()


@contextmanager
def hosted() -> Iterator[str]:
    with TemporaryDirectory() as folder:
        subprocess.run([sys.executable, "-m", "symreg", "site", folder], check=True, capture_output=True)
        with ThreadingHTTPServer(("127.0.0.1", 0), partial(Host, directory=folder)) as host:
            threading.Thread(target=host.serve_forever).start()
            try:
                yield f"http://127.0.0.1:{host.server_port}/"
            finally:
                host.shutdown()


def times(page: Page, address: str) -> Iterator[tuple[str, float]]:
    for visit in ("first", "second"):
        start = time.perf_counter()
        page.goto(address)
        page.wait_for_selector('#check .answer[aria-busy="false"]', timeout=120_000)
        yield f"{visit} visit, to the first verdicts", time.perf_counter() - start
        page.wait_for_timeout(1000)
    page.fill("#let", GIVENS)
    document = text(4, wrong_in=range(4, 6))
    yield "40 steps, two of them wrong, pasted", page.evaluate(TYPE_AND_WAIT, document)
    assert page.text_content("#check-summary").startswith("checked 40 of 40 steps: 38 proved, 2 refuted")
    for name, line in EDITS.items():
        versions = (document.replace(EDITED, line % {"round": count}) for count in range(1, ROUNDS + 1))
        yield f"then {name}", median(page.evaluate(TYPE_AND_WAIT, version) for version in versions)
    page.fill("#let", "")
    page.select_option("[name=kind]", "md")
    document = homeworks()
    yield "five homeworks with prose in one Markdown text, pasted", page.evaluate(TYPE_AND_WAIT, document)
    edits = []
    for sign in re.finditer(r"(?<= )= ", document):
        edits.append(page.evaluate(TYPE_AND_WAIT, f"{document[: sign.end()]}0 + {document[sign.end() :]}"))
        page.evaluate(TYPE_AND_WAIT, document)
    yield "then any one of their lines", median(edits)


def main() -> None:
    columns = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        for start in (served, hosted):
            with start() as address, browser.new_page() as page:
                columns.append(dict(times(page, address)))
    rows = ([name, *(duration(column[name]) for column in columns)] for name in columns[0])
    table("The page", ["until the answer shows", "serve", "site"], rows)


if __name__ == "__main__":
    main()
