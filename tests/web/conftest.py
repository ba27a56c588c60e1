import os
import shutil
import threading
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from symreg.api.page.course import course
from symreg.web import server

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
expect.set_options(timeout=90_000)


def _program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    if found is None and not os.environ.get("CI"):
        pytest.skip(f"{names[0]} is not installed")
    assert found, f"CI must install {names[0]}"
    return found


@pytest.fixture(scope="module")
def npm():
    return _program("npm")


@pytest.fixture(scope="module")
def browser():
    chromium = _program("chromium", "chromium-browser")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@contextmanager
def _serving(app):
    with server.listen(0) as listener:
        running = server.server_for(app)
        thread = threading.Thread(target=running.run, args=[[listener]])
        thread.start()
        try:
            yield "http://{}:{}".format(*listener.getsockname())
        finally:
            running.should_exit = True
            thread.join()


@pytest.fixture(scope="session")
def serving():
    return _serving


@pytest.fixture(scope="session")
def address():
    with _serving(server.create_app(course())) as address:
        yield address
