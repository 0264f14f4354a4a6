"""The scene on the README's first screen, played in the real harnesses."""

import re
from pathlib import Path

from tests.e2e.mock_model import Say
from tests.e2e.test_memory import wire
from tests.recall.conftest import recalled

README = Path(__file__).parents[2] / "README.md"


def without_ids_and_times(text):
    return re.sub(r"(?<=Session )\S+ \([\d :-]+|event-\d+", "", text)


def test_codex_is_told_what_claude_code_found_before_we_were_installed(claude_code, codex, machine):
    claude_code.start(
        "Uploads of large videos time out behind the proxy",
        claude_code.write("nginx.conf", "proxy_request_buffering off;\n"),
        Say("nginx buffered each video upload. I turned proxy_request_buffering off, and the timeouts are gone."),
    )
    claude_code.stop()
    machine.run("thread", "import")
    wire(codex)
    sent = recalled(codex.start("video uploads time out on staging, is it the proxy?").last.text)
    assert sent and without_ids_and_times(sent) in without_ids_and_times(README.read_text(encoding="utf-8")), sent
