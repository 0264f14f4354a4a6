"""thread import: bring in history."""

import os
from collections.abc import Callable
from typing import IO, Any

from core.commands.reply import Reply
from core.harness.importer import Importer
from core.harness.sources import files_under
from core.memory.context import Context


def run(ctx: Context, paths: list[str], into_this_project: bool = False) -> Reply:
    importer = Importer(ctx, lambda stream, name: None, into_this_project=into_this_project)
    import sys

    if paths == ["-"]:
        importer.import_stream(sys.stdin.buffer)
    else:
        importer.import_files(list(files_under(paths)), lambda n: None)
    t = importer.tally
    d = {
        "added": t.added,
        "known": t.known,
        "problems": t.problems,
        "dropped": t.dropped,
        "raw": t.kept_raw,
        "passed": importer.passed_over,
    }
    return Reply(d, str(d))
