import pytest

from tests.proofs.support import (
    event,
    jsonl,
    thread,
)


@pytest.fixture
def memory():
    thread(
        "import", "-", stdin=jsonl(event("m1", "the walrus 海象"), event("c", "", "tool_call", tool="Bash", input={}))
    )
    thread("repl", stdin="/reg dec feed the walrus\n/reg dec wash it --propose\n/reg gol train it\ndone for today\n")
