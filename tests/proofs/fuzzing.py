"""Odd values, and the mutating and batching that the fuzz tests share."""

import copy
import json
import random
import re
import shutil

import pytest
from hypothesis import strategies as st

from tests.proofs.support import (
    home,
    improve,
    jsonl,
    scaled,
    thread,
)

ODD_TEXTS = (
    *("", " ", "\0", "a\0b", "\ud800", "a\udcffb", "\x1b[2J", "\u2028", "\ufeff", "x" * 600, "x/" * 2100, "%s{0}"),
    *("..", "/", "~nobody", "'", '"', "*", "²", "٣", "İ", "中文", "😀", "-1", "9" * 30, "event-" + "9" * 19, "live/x"),
    *("0001-01-01T00:00:00.000Z", "9999-12-31T23:59:59.999Z", "9999-12-31", "0001-01-01", "2026-02-30"),
)
ODD_VALUES = (
    *ODD_TEXTS,
    *(None, True, False, 0, -1, 1.5, 2**63, -(2**70), 1e300, float("nan"), float("inf")),
    *([], {}, [None], [[]], ["x"], [{}], {"type": None}, {"type": []}, {"text": 1}, {"\ud800": "\ud800"}),
)
SYNTAX = (
    *(
        "dec",
        "fdb",
        "gol",
        "ast",
        "do",
        "cnl",
        "all",
        "last",
        "approve",
        "reject",
        "1",
        "#1",
        "t#1",
        "c#1",
        "g#1",
        "1,2",
    ),
    *(
        "event-1",
        "dec-1",
        "s1",
        "event-1@abc",
        "--supersedes",
        "--limit",
        "--limit=0",
        "--offset",
        "--since",
        "--until",
    ),
    *("--kind", "--by", "--budget", "--global", "--propose", "--all-projects", "session", "exclude", "budget_chars"),
    *(
        "walrus",
        "AND",
        "OR",
        "NOT",
        "NEAR(",
        ")",
        "-",
        "^",
        ":",
        "kind:",
        "tool:",
        "file:",
        "text:",
        "{",
        "\\",
        "?",
        "%",
    ),
    *("in 9999", "on 31 February 0001", "last week", "0000年1月", "March 2026", "海象"),
)
pieces = st.sampled_from(SYNTAX) | st.sampled_from(ODD_TEXTS) | st.text(max_size=6)
phrases = st.lists(st.tuples(pieces, st.sampled_from([" ", " ", " ", ""])).map("".join), max_size=5).map("".join)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=6,
)


def places(value):
    for key in range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ():
        yield value, key
        yield from places(value[key])


def mutations(records, quick, long=None):
    """Each field in turn replaced by each odd value, or removed. A seeded sample; without `long`, all of them."""
    count = len(list(places(records)))
    every = [(place, odd) for place in range(count) for odd in (*ODD_VALUES, ...)]
    for place, odd in random.Random(1).sample(every, scaled(quick, long or len(every))):
        holder, key = list(places(changed := copy.deepcopy(records)))[place]
        if odd is ...:
            del holder[key]
        else:
            holder[key] = odd
        yield changed, f"{key!r} = {odd!a:.60}"


def in_batches(cases, size):
    """Each case gets ids of its own, so that none is passed over as known."""
    for first in range(0, len(cases := list(cases)), size):
        batch = enumerate(cases[first : first + size])
        texts = [re.sub(r'"([sckmu]\d|[0-9a-f-]{36})"', rf'"\1-{n}"', jsonl(*records)) for n, (records, _) in batch]
        yield texts, f"cases from {first}"


def for_each(cases, attempt):
    """Goes on after a failure, so that one run names every distinct fault."""
    faults, tried = {}, 0
    for case, change in cases:
        tried += 1
        try:
            attempt(case)
        except Exception as error:
            faults.setdefault(str(error)[-160:], f"{change}\n{type(error).__name__}: {str(error)[-700:]}")
    print(f"\n{tried} cases")
    if faults:
        pytest.fail("\n\n".join(faults.values()), pytrace=False)


def start_afresh():
    shutil.rmtree(home(), ignore_errors=True)


def assert_usable():
    """Whatever got in can be searched, shown, backed up and restored."""
    lines = ["/search walrus --all-projects --limit 500", "/ls", "/stats", "/why dec-2", "/card"]
    sessions = {line["session"] for line in thread("export", "--events").lines if line["session"].isprintable()}
    thread("repl", stdin="\n".join(lines + [f"/cat {session}" for session in sorted(sessions)]), code=None)
    thread("view", "--output", "-")
    improve("mine")
    backup = thread("export", "--all").out
    json.loads(f"[{backup.strip().replace(chr(10), ',')}]", parse_constant=lambda name: int(f"{name} is not JSON"))
    start_afresh()
    thread("import", "-", stdin=backup)
