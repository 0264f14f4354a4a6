import re

from core.store.events import TOOL_RESULT


def test_a_replay_plays_every_call_and_cites_the_ids_of_the_store(past, world):
    failing = ("Bash", {"command": "gh pr diff 8 --stat"}, "unknown flag: --stat", True)
    working = ("Bash", {"command": "gh pr diff 8 --name-only"}, "ok")
    past.session("old", ("Look at the change", past.edit("a.py"), failing, working, "Seen."))
    past.session("new", ("Look again", failing, "Seen."))
    replayed = world.json("thread", "recall", "--replay")
    assert replayed["calls"] == {"worked": 2, "stopped": 0, "stopped_but_worked": 0}
    (hint,) = [one for one in replayed["recalls"] if one["at"] == "failure"]
    cited = world.ctx().events.get(int(re.search(r"event-(\d+)", hint["text"])[1]))
    assert (cited.session, cited.kind, cited.error) == ("old", TOOL_RESULT, True)
