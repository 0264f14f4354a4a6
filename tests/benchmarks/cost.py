"""What the memory adds to every request of a real dsh, before anything is recorded: tools, skills and the card.

python -m tests.benchmarks.cost
"""

import json
import sys
import tempfile
from pathlib import Path

from core.text.budget import estimate_tokens
from tests.e2e.dsh_rig import DshRig
from tests.e2e.mock_model import MockModel
from tests.e2e.rigs import Machine


def first_request(folder, *, is_wired):
    machine = Machine(folder)
    with MockModel() as model:
        rig = DshRig(machine, model)
        if is_wired:
            machine.run("thread", "install", rig.name)
        request = rig.start("hello").last.requests[0]
        rig.stop()
    tools = json.dumps(request.body["tools"], separators=(",", ":"), ensure_ascii=False)
    return [tools, request.text]


def main():
    if reason := DshRig.skip_reason():
        sys.exit(reason)
    with tempfile.TemporaryDirectory() as scratch:
        bare, wired = (first_request(Path(scratch, name), is_wired=name == "b") for name in "ab")
    added = [len(after) - len(before) for before, after in zip(bare, wired, strict=True)]
    tools, text = (estimate_tokens("x" * characters) for characters in added)
    print(f"Tokens added to each request, at four characters each: {tools + text:,} (tools {tools:,}, text {text:,})")


if __name__ == "__main__":
    main()
