import threading
from contextlib import contextmanager

import pytest

from symreg.web import server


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
    with _serving(server.create_app()) as address:
        yield address
