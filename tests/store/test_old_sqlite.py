"""Debian 11 and Red Hat 9 have SQLite 3.34, so no statement may need a later one."""

import ast
import re
from pathlib import Path

LATER_SQL = re.compile(
    r"ON CONFLICT\s+DO UPDATE|\bRETURNING\b|DROP COLUMN|\bMATERIALIZED\b|\) STRICT|, STRICT|->>"
    r"|\b(RIGHT|FULL) (OUTER )?JOIN"
    r"|DISTINCT FROM|\b(unixepoch|concat|concat_ws|string_agg|octet_length|timediff|unhex|jsonb\w*|if)\("
    r"|\b(ceil|floor|pow|power|sqrt|ln|log|log2|log10|exp|sign|format)\(|contentless_delete|secure-delete|table_list"
)


def test_no_statement_needs_a_later_version():
    statements = [
        (path.name, node.value)
        for path in (Path(__file__).parents[2] / "core").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Constant)
        and isinstance(node.value, str)
        and re.search(r"\b(SELECT|INSERT|UPDATE|DELETE|CREATE|ALTER|PRAGMA|WHERE|JOIN|CONFLICT)\b", node.value)
    ]
    assert len(statements) > 100
    assert [(name, found[0]) for name, sql in statements if (found := LATER_SQL.search(sql))] == []


WITHOUT_FTS5 = """
import sqlite3, sys
class Lacking(sqlite3.Connection):
    def execute(self, sql, *values):
        return super().execute(sql.replace("USING fts5", "USING absent"), *values)
connect = sqlite3.connect
sqlite3.connect = lambda *words, **options: connect(*words, **options, factory=Lacking)
sys.argv[0] = "thread"
from importlib.metadata import entry_points
sys.exit(entry_points(group="console_scripts")["thread"].load()())
"""


def test_a_sqlite_without_fts5_is_named_as_the_cause(world):
    world.append("s1", "why do uploads stall?")
    for words in (["search", "uploads"], ["doctor"], ["doctor", "--repair"]):
        done = world.run("python", "-c", WITHOUT_FTS5, *words, code=1)
        assert "without FTS5" in done.stdout + done.stderr and "damaged" not in done.stdout + done.stderr
    assert "uploads stall" in world.run("thread", "search", "uploads").stdout
