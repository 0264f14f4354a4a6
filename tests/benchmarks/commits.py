"""From a commit to the session that made it, against the links that the projects recorded themselves.

python -m tests.benchmarks.commits [--keep FOLDER] [tune | check | HISTORY ...]

Each repository is rebuilt from its list of commits, with their times, subjects and files. So every hash is new, as
after a rebase, and there are no trailers and no real lines to compare.
"""

import argparse
import gzip
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from datetime import datetime
from pathlib import Path

from core import clock
from core.commands.why.targets import explain
from core.config import Home, load_settings
from core.memory import digests
from core.memory.context import Context
from core.project import find_project
from tests.data import needed

HALVES = {
    "tune": ("code-insights", "skill-forge", "cee", "forge"),
    "check": ("lightfast", "lock-code-manager", "agent-skills", "git-sync", "monodreams"),
}


def rebuild(folder: Path, commits: list[dict]) -> None:
    """Each commit adds a line to each of its files."""
    folder.mkdir(parents=True, exist_ok=True)
    stream, texts = [], {}
    for commit in commits:
        authored, committed = (
            int(datetime.fromisoformat(commit[key]).timestamp()) for key in ("authored", "committed")
        )
        stream.append(f"commit refs/heads/main\nauthor t <t@example.org> {authored} +0000\n")
        stream.append(f"committer t <t@example.org> {committed} +0000\n{_data(commit['subject'])}")
        for path in commit["files"]:
            texts[path] = f"{texts.get(path, '')}{commit['commit'][:7]}\n"
            stream.append(f"M 644 inline {path}\n{_data(texts[path])}")
    subprocess.run(["git", "init", "-q", "-b", "main"], cwd=folder, check=True)
    script = "".join(stream).encode()
    subprocess.run(["git", "fast-import", "--quiet"], cwd=folder, input=script, check=True)


def _data(text: str) -> str:
    return f"data {len(text.encode())}\n{text}\n"


def listed_commits(history: str) -> list[dict]:
    with gzip.open(needed(f"histories/labels/commits/{history}.jsonl.gz")) as lines:
        return [json.loads(line) for line in lines]


def measure(history: str, scratch: Path) -> Counter:
    commits = listed_commits(history)
    folder, home = scratch / history, scratch / f"{history}.store"
    if not folder.exists():
        rebuild(folder, commits)
        variables = {"PATH": os.environ["PATH"], "HOME": str(scratch), "THREAD_HOME": str(home)}
        words = [
            Path(sys.executable).with_name("thread"),
            "import",
            needed(f"histories/{history}"),
            "--project",
            folder,
        ]
        subprocess.run(words, env=variables | {"THREAD_AUTO_IMPORT": "0"}, check=True, capture_output=True)
    listed = subprocess.run(["git", "rev-list", "--reverse", "main"], cwd=folder, capture_output=True, text=True)
    store = Home.at(str(home))
    ctx = Context(store, load_settings(store), find_project(store, str(folder)))
    digests.refresh(ctx)
    began = min(digest.first for digest in digests.latest(ctx))
    counts: Counter = Counter()
    for commit, name in zip(commits, listed.stdout.split(), strict=True):
        is_older = clock.parse_time(commit["authored"]) < began and not commit["sessions"]
        if not (commit["sessions"] or is_older):
            continue
        answer = explain(ctx, name).data
        first = next(iter(answer["sessions"]), answer["lead"])
        if is_older:
            counts.update({"older": 1, "older, named": int(bool(first))})
        else:
            tier = first.get("sureness", "lead") if first else "none"
            is_right = bool(first) and first["session"] in commit["sessions"]
            counts.update({"linked": 1, "right": is_right, tier: 1, f"{tier} right": is_right})
            if _is_stored_until(ctx, commit):
                counts.update({"stored": 1, "stored right": is_right})
    ctx.close()
    return counts


def _is_stored_until(ctx: Context, commit: dict) -> bool:
    """Whether a linked session has an event in the hour before the commit. Many transcripts end days earlier."""
    authored = clock.parse_time(commit["authored"])
    before = ctx.events.where(since=clock.shifted(authored, -3600), until=clock.shifted(authored, 2))
    return any(before.where(session=session).first_id() for session in commit["sessions"])


def row(name: str, counts: Counter) -> str:
    tiers = " | ".join(
        f"{counts[f'{tier} right']}/{counts[tier]}" for tier in ("certain", "likely", "possible", "lead")
    )
    pairs = ((counts["right"], counts["linked"]), (counts["stored right"], counts["stored"]))
    share = " | ".join(f"{right}/{total} ({right / max(total, 1):.1%})" for right, total in pairs)
    return f"| {name} | {share} | {tiers} | {counts['none']} | {counts['older, named']}/{counts['older']} |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.commits", description=__doc__.splitlines()[0])
    parser.add_argument("histories", nargs="*", metavar="HISTORY", help="or tune or check; the check half by default")
    parser.add_argument("--keep", metavar="FOLDER", type=Path, help="keep the repositories and stores here, for reuse")
    options = parser.parse_args()
    tiers = "Certain | Likely | Possible | Only a lead | None"
    print(f"| History | First is right | Where it is stored | {tiers} | Older, yet named |")
    print("|---" * 9 + "|")
    total: Counter = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        for history in (one for name in options.histories or ["check"] for one in HALVES.get(name, [name])):
            total.update(counts := measure(history, (options.keep or Path(scratch)).resolve()))
            print(row(history, counts), flush=True)
    print(row("All", total))


if __name__ == "__main__":
    main()
