"""From a request of the page to its answer, against a real `symreg serve`."""

import re
import subprocess
import sys
from collections.abc import Iterator
from functools import partial

import httpx

from benchmarks.timing import duration, race, table

TEN_STEPS = r"""Problem %(number)d
J(w) = \frac{1}{n} \|y - Xw\|^2 + %(number)d \lambda \|w\|^2
  = \frac{1}{n} (y - Xw)^T (y - Xw) + %(number)d \lambda w^T w
  = \frac{1}{n} (y^T - w^T X^T) (y - Xw) + %(number)d \lambda w^T w
  = \frac{1}{n} (y^T y - y^T X w - w^T X^T y + w^T X^T X w) + %(number)d \lambda w^T w
  = \frac{1}{n} (y^T y - 2 y^T X w + w^T X^T X w) + %(number)d \lambda w^T w

\nabla_w (y^T y) = 0

\nabla_w (2 y^T X w) = 2 X^T y

\nabla_w (w^T X^T X w) = 2 X^T X w

\nabla_w J = \frac{1}{n} (%(sign)s 2 X^T y + 2 X^T X w) + %(twice)d \lambda w
  = \frac{2}{n} X^T (Xw %(sign)s y) + %(twice)d \lambda w
  = (\frac{2}{n} X^T X + %(twice)d \lambda I) w %(sign)s \frac{2}{n} X^T y

"""


def text(tens: int, sign: str) -> str:
    return "".join(TEN_STEPS % {"number": number, "twice": 2 * number, "sign": sign} for number in range(2, tens + 2))


def rows(client: httpx.Client) -> Iterator[list[object]]:
    def ask(job: str, **fields: str) -> dict[str, str]:
        return client.post(f"api/{job}", json=fields).raise_for_status().json()

    for tens, sign in ((1, "-"), (1, "+"), (10, "-"), (10, "+")):
        request = partial(ask, "check", text=text(tens, sign))
        yield [request()["summary"], duration(*race(request, rounds=30 // tens))]
    request = partial(ask, "derive", loss=r"\|y - Xw\|^2 + \lambda \|w\|^2", wrt="w", let=r"\lambda > 0")
    yield ["derived ridge regression", duration(*race(request))]


def main() -> None:
    command = [sys.executable, "-m", "symreg", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://\S+", server.stdout.readline())[0]
            with httpx.Client(base_url=address, timeout=60, trust_env=False) as client:
                table("The page", ["answer", "from request to answer"], rows(client))
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
