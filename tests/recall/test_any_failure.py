"""One call that could not be read would keep every later trap from being learnt."""

import json

from hypothesis import example, given, settings
from hypothesis import strategies as st

from core.recall.remedies import Step
from core.recall.traps.counting import Worked, traps_among
from core.recall.traps.mishaps import mishap_from, mishap_of
from core.store.events import TOOL_CALL, TOOL_RESULT, Event

WORDS = """barn barn git python -m -c sh cd cat sleep 30 export source A=1 --wide --wide -A --json a,b *.go a/b
    == != '' "" ' " # ; && | | || ( ) ` $( << > 2>&1 \\ if do x.py install 中 --"""
ERRORS = [
    *("unknown flag: --wide", "cat: illegal option -- A", "zsh:1: no matches found: *.go", "zsh:1: read-only: A"),
    *("bash: barn: command not found", "No module named 'a'", "Blocked: sleep 30", "denied by policy: a/b", "\\!="),
    *("FAILED x", "not found", "." * 5000, ""),
]
LINES = st.lists(st.sampled_from([*WORDS.split(), "\n", "'import a'"]), max_size=7).map(" ".join)


def step(number, line, output, failed):
    session, ts = f"s{number // 3}", f"2026-01-01T00:00:{number:02}Z"
    call = Event(session, "call", ts, TOOL_CALL, tool="Bash", input={"command": line})
    return Step(call, Event(session, "result", ts, TOOL_RESULT, output, error=failed, id=number))


@example("", [("\\", "barn", "unknown flag: --wide", False), ("", "barn barn", "cat: illegal option -- A", False)])
@settings(max_examples=300, deadline=None)
@given(LINES, st.lists(st.tuples(LINES, LINES, st.sampled_from(ERRORS), st.booleans()), min_size=2, max_size=6))
def test_any_line_and_any_output_can_be_learnt_from(shared, calls):
    steps = [step(at, f"{before} {shared} {after}", *rest) for at, (before, after, *rest) in enumerate(calls)]
    mishaps = [mishap for at, one in enumerate(steps) if (mishap := mishap_of(one, steps[at + 1 :]))]
    assert [mishap_from(json.loads(json.dumps(one))) for one in mishaps] == mishaps
    for trap in traps_among(mishaps, lambda key: Worked(), []):
        assert trap.line.endswith(".") and "\n" not in trap.line and trap.sessions
