"""The bytes of a sync after one new session, and those that pruning gives back."""

import json
from pathlib import Path
from statistics import median

from tests.benchmarks.speed.machine import Machine
from tests.data import needed

HISTORY = "entire-cli"
_NEW_SESSIONS = 9


def measure(folder: Path) -> None:
    transcripts = sorted(needed(f"histories/{HISTORY}").glob("*.jsonl.gz"))
    here, there = Machine(folder / "here"), Machine(folder / "there")
    here.run("thread", "import", *transcripts[_NEW_SESSIONS:], "--project", here.project)
    there.run("thread", "import", "-", stdin=here.run("thread", "export", "--all").output)
    sizes, seconds = [], []
    for transcript in transcripts[:_NEW_SESSIONS]:
        here.run("thread", "import", transcript, "--project", here.project)
        inventory = there.run("thread", "export", "--all", "--inventory")
        sent = here.run("thread", "export", "--all", "--except", "-", stdin=inventory.output)
        taken = there.run("thread", "import", "-", "--json", stdin=sent.output)
        assert json.loads(taken.output)["added"]
        sizes.append(len((inventory.output + sent.output).encode()))
        seconds.append(inventory.seconds + sent.seconds + taken.seconds)
    whole = here.run("thread", "export", "--all")
    again = there.run("thread", "import", "-", "--json", stdin=whole.output)
    assert not json.loads(again.output)["added"]
    total = len(whole.output.encode())
    print(f"A full sync of {HISTORY}: {total / 1e6:.1f} MB, {whole.seconds + again.seconds:.1f} s")
    shares = f"median {median(sizes) / total:.2%}, most {max(sizes) / total:.2%}"
    print(f"After one new session, with the inventory: {shares} (< 2%), {median(seconds):.1f} s")
    [row] = json.loads(here.run("thread", "prune", "--until", "today", "--yes", "--json").output)["projects"]
    print(f"Pruning all of it: from {row['bytes_before'] / 1e6:.1f} to {row['bytes_after'] / 1e6:.1f} MB")
