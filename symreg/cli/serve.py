"""`symreg serve`: the page, on this machine only."""

import argparse

from symreg.cli.course_options import add_course_options, course_of
from symreg.errors import MissingExtraError, SymregError

USUAL_PORT = 8642


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--port", type=int, default=USUAL_PORT, metavar="N", help="default: %(default)s; 0 takes any free port"
    )
    add_course_options(parser)
    parser.epilog = "example:\n  symreg serve --port 0"


def run(args: argparse.Namespace) -> int:
    if not 0 <= args.port < 2**16:
        raise SymregError(f"a port is a number from 0 to {2**16 - 1}, not {args.port}")
    try:
        from symreg.web import server
    except ModuleNotFoundError as error:
        raise MissingExtraError("symreg serve", "web") from error
    app = server.create_app(course_of(args))
    with server.listen(args.port) as listener:
        host, port = listener.getsockname()
        print(f"Open http://{host}:{port}/ in your browser. Ctrl+C stops the server.", flush=True)
        server.server_for(app).run([listener])
    return 0
