"""The server. All work is done in other processes, so that a slow request holds up nothing and can be stopped."""

import asyncio
import multiprocessing
import os
import socket
import threading
import time
from _thread import interrupt_main
from collections.abc import AsyncIterator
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
from symreg.web.jobs import JOBS, Job, arguments

LOOPBACK = "127.0.0.1"
WORKERS = 4
MAX_SECONDS = 60
# Stopping a request costs its worker a restart, so one that is nearly done is left to finish.
GRACE_SECONDS = 1.0
TICK_SECONDS = 0.25


def create_app(course: dict[str, Any], jobs: dict[str, Job] = JOBS, *, max_seconds: float = MAX_SECONDS) -> Starlette:
    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[dict[str, Any]]:
        # A worker forked from this process would inherit its open connections.
        multiprocessing.set_forkserver_preload([__name__])
        context = multiprocessing.get_context("spawn" if os.name == "nt" else "forkserver")
        workers = [ProcessPool(1, initializer=_start, context=context) for _ in range(WORKERS)]
        # The worker that answered last is asked first, since it remembers the document.
        idle: asyncio.LifoQueue[ProcessPool] = asyncio.LifoQueue()
        for worker in workers:
            idle.put_nowait(worker)
        try:
            await asyncio.wrap_future(workers[-1].schedule(page.warm_up))
            yield {"idle": idle}
        finally:
            for worker in workers:
                worker.stop()
            for worker in workers:
                worker.join()

    async def call(request: Request) -> Response:
        job = jobs.get(request.path_params["job"])
        if job is None:
            return refusal(404, "there is no such request")
        try:
            result = await _run(request, job, arguments(job, await request.body()), max_seconds)
        except SymregError as error:
            return refusal(400, str(error))
        except TimeoutError:
            return refusal(422, f"this took more than {max_seconds:g} seconds and was stopped: try a shorter part")
        except ProcessExpired:
            return refusal(422, "this needed more than the machine could give: try a shorter part")
        if isinstance(result, bytes):
            return Response(result, media_type="application/octet-stream")
        return JSONResponse(result)

    routes = [
        Route("/api/{job}", call, methods=["POST"]),
        Route("/report.css", Response(page.report_style(), media_type="text/css")),
        Route("/site.json", JSONResponse({"course": course})),
        Mount("/", StaticFiles(directory=Path(__file__).parent / "static", html=True)),
    ]
    return Starlette(routes=routes, middleware=[Middleware(Guard)], lifespan=lifespan)


def _start() -> None:
    def tick() -> None:
        while True:
            time.sleep(TICK_SECONDS)
            interrupt_main(page.TICK)

    page.start_worker()
    threading.Thread(target=tick, daemon=True).start()


def _work(job: Job, fields: dict[str, Any]) -> Any:
    """Errors leave the worker as plain ones: one that cannot be rebuilt from its message would break the pool."""
    try:
        return job(**fields)
    except SymregError as error:
        raise SymregError(str(error)) from None
    except Exception as error:
        raise RuntimeError(repr(error)) from error


async def _run(request: Request, job: Job, fields: dict[str, Any], max_seconds: float) -> Any:
    """The job's result. It is stopped if the page has meanwhile asked for something newer."""
    worker = await request.state.idle.get()
    work = asyncio.wrap_future(worker.schedule(_work, args=[job, fields], timeout=max_seconds))
    try:
        while not (await asyncio.wait([work], timeout=GRACE_SECONDS))[0]:
            if await request.is_disconnected():
                raise SymregError("nobody is waiting for this answer")
        return work.result()
    finally:
        work.cancel()
        request.state.idle.put_nowait(worker)


def listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise SymregError(f"cannot listen on port {port}: {os.strerror(error.errno or 0)}") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # else each answer waits 40 ms after its headers
    return listener


def server_for(app: Starlette) -> uvicorn.Server:
    return uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=1))
