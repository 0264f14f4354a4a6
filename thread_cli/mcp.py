"""thread mcp: the server, started by hand."""

from core.commands.acting import acting_harness
from core.config import Home
from core.memory.contract import CONTRACT
from core.serve.memory_server import serve
from core.terminal.call import Call


def run(call: Call) -> None:
    if call.session and acting_harness():
        with call.acting():  # refuses an agent another session's private rows
            pass
    serve(Home.find(), call.project, call.session, instructions=CONTRACT)
