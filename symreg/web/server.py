"""The server. All work is done in other processes, so that a slow request holds up nothing and can be stopped."""

import asyncio
import inspect
import json
import multiprocessing
import os
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import uvicorn
from pebble import ProcessExpired, ProcessPool
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from symreg.api import page
from symreg.errors import SymregError
from symreg.web.guard import Guard, refusal

LOOPBACK = "127.0.0.1"
WORKERS = 4
MAX_SECONDS = 30
# Stopping a request costs its worker a restart, so one that is nearly done is left to finish.
GRACE_SECONDS = 1.0

Job = Callable[..., Any]
JOBS: dict[str, Job] = {
    "check": page.check_view,
    "derive": page.derive_view,
    "download": page.download,
    "open": page.file_text,
}


def create_app(jobs: dict[str, Job] = JOBS, *, max_seconds: float = MAX_SECONDS) -> Starlette:
    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[dict[str, Any]]:
        # A worker forked from this process would inherit its open connections.
        multiprocessing.set_forkserver_preload([__name__])
        context = multiprocessing.get_context("spawn" if os.name == "nt" else "forkserver")
        pool = ProcessPool(WORKERS, initializer=page.warm_up, context=context)
        try:
            await asyncio.wrap_future(pool.schedule(int))
            yield {"pool": pool}
        finally:
            pool.stop()
            pool.join()

    async def call(request: Request) -> Response:
        job = jobs.get(request.path_params["job"])
        if job is None:
            return refusal(404, "there is no such request")
        try:
            result = await _run(request, job, _arguments(job, await request.body()), max_seconds)
        except SymregError as error:
            return refusal(400, str(error))
        except TimeoutError:
            return refusal(422, f"this took more than {max_seconds:g} seconds and was stopped: try a shorter part")
        except ProcessExpired:
            return refusal(422, "this needed more than the machine could give: try a shorter part")
        if isinstance(result, bytes):
            return Response(result, media_type="application/octet-stream")
        return JSONResponse(result)

    async def stylesheet(request: Request) -> Response:
        return Response(page.report_style(), media_type="text/css")

    routes = [
        Route("/api/{job}", call, methods=["POST"]),
        Route("/report.css", stylesheet),
        Mount("/", StaticFiles(directory=Path(__file__).parent / "static", html=True)),
    ]
    return Starlette(routes=routes, middleware=[Middleware(Guard)], lifespan=lifespan)


def _arguments(job: Job, body: bytes) -> dict[str, Any]:
    """The request's fields, held against the job's own signature."""
    signature = inspect.signature(job)
    try:
        fields = json.loads(body)
        json.dumps(fields, ensure_ascii=False).encode()  # JSON can spell half a character, which no answer can hold
        arguments = signature.bind(**fields).arguments
    except (ValueError, TypeError, RecursionError) as error:
        raise SymregError(f"the request is malformed: {error}") from error
    for name, value in arguments.items():
        expected = signature.parameters[name].annotation
        if not isinstance(value, expected):
            raise SymregError(f"the request is malformed: {name} must be a {expected.__name__}")
    return arguments


def _work(job: Job, arguments: dict[str, Any]) -> Any:
    """Errors leave the worker as plain ones: one that cannot be rebuilt from its message would break the pool."""
    try:
        return job(**arguments)
    except SymregError as error:
        raise SymregError(str(error)) from None
    except Exception as error:
        raise RuntimeError(repr(error)) from error


async def _run(request: Request, job: Job, arguments: dict[str, Any], max_seconds: float) -> Any:
    """The job's result. It is stopped if the page has meanwhile asked for something newer."""
    work = asyncio.wrap_future(request.state.pool.schedule(_work, args=[job, arguments], timeout=max_seconds))
    try:
        while not (await asyncio.wait([work], timeout=GRACE_SECONDS))[0]:
            if await request.is_disconnected():
                raise SymregError("nobody is waiting for this answer")
        return work.result()
    finally:
        work.cancel()


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise SymregError(f"cannot listen on port {port}: {os.strerror(error.errno or 0)}") from error


def server_for(app: Starlette) -> uvicorn.Server:
    return uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=1))
