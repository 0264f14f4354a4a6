"""A large import stores the same with its helper processes as without, even if they die."""

import shutil
import signal
import subprocess
from itertools import islice

import pytest

from core.commands import bulk_import
from core.history import line_source, read_ahead
from core.search.indexing import backlog
from core.store.events import every_event
from tests.transcripts import Claude, imported, write_lines


@pytest.mark.parametrize("dies_after", [None, 0, 3])
def test_the_log_and_the_report_are_the_same(world, monkeypatch, dies_after):
    for name in "abc":
        claude = Claude(world.project, name)
        records = [claude.user("<ide_selection>x</ide_selection> password: Zq9xK2mPv7Lw"), claude.record("progress")]
        records += [claude.queue("enqueue", "yes"), claude.user("yes"), *claude.tool("Bash", {"command": "ls"}, name)]
        write_lines(world.folder / f"logs/{name}.jsonl", [*records, "{broken\n"])

    def outcome():
        report, ctx = imported(world, world.folder / "logs"), world.ctx()
        rows = [vars(event) for event in every_event(ctx.store)]
        assert backlog(ctx) == 0
        world.close()
        shutil.rmtree(world.home.data)
        return report, rows

    alone, received, read_here = outcome(), read_ahead.received, []
    monkeypatch.setattr(bulk_import, "_HELPED_FROM_BYTES", 0)
    monkeypatch.setattr(bulk_import, "_cores", lambda: 2)
    read = line_source.LineSource.read
    monkeypatch.setattr(line_source.LineSource, "read", lambda *given: read_here.append(1) or read(*given))
    if dies_after is not None:
        monkeypatch.setattr(read_ahead, "received", lambda stream: islice(received(stream), dies_after))
    report, rows = outcome()
    assert rows == alone[1] and "Zq9xK2mPv7Lw" not in str(rows)
    assert len(read_here) == {None: 0, 0: 3, 3: 2}[dies_after]
    assert report | {"known": 0} == alone[0] | {"known": 0}


def test_a_search_is_whole_while_a_helper_is_still_to_finish_its_index(world, monkeypatch):
    write_lines(world.folder / "logs/s1.jsonl", [Claude(world.project).user("feed the numbat")])
    monkeypatch.delenv("THREAD_AUTO_IMPORT")
    monkeypatch.setattr(bulk_import, "_HELPED_FROM_BYTES", 0)
    monkeypatch.setattr(bulk_import, "_cores", lambda: 2)
    indexers, start = [], subprocess.Popen

    def held_up(command, **options):
        process = start(command, **options)
        if "search" in command and "core.live.indexer" in command:
            process.send_signal(signal.SIGSTOP)
            indexers.append(process)
        return process

    monkeypatch.setattr(subprocess, "Popen", held_up)
    imported(world, world.folder / "logs")
    with indexers[0] as indexer:
        try:
            assert backlog(world.ctx())
            assert "feed the numbat" in world.run("thread", "search", "numbat", THREAD_AUTO_IMPORT="0").stdout
        finally:
            indexer.send_signal(signal.SIGCONT)
    assert indexer.returncode == 0 and not backlog(world.ctx())
