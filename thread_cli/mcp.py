"""thread mcp: the server, started by hand."""

from core.commands.acting import harness_session
from core.config import Home
from core.serve.mcp_server import serve
from core.terminal.call import Call


def run(call: Call) -> None:
    if call.session and harness_session():
        with call.acting():  # refuses an agent another session's private rows
            pass
    serve(Home.find(), call.project, call.session)
