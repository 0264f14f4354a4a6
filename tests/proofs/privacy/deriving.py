"""Rules: what is worked out from the log follows the log. Traps, picks, standing words, `why` and the report."""

import json
import re
from contextlib import closing
from pathlib import Path
from uuid import uuid4

from hypothesis import strategies as st
from hypothesis.stateful import rule

from core.commands.acting import shell_context
from core.learning.distill import distillation, prompts
from tests.proofs.privacy.racing import Racing, now
from tests.proofs.privacy.users import TALLY, Seat, seats
from tests.proofs.support import hook, improve, thread
from tests.repositories import git
from tests.transcripts import Claude, write_lines

FATES = ["shared", "isolated", "hidden later", "forgotten later"]
NOT_FOUND = "Exit code 127\nbash: {}: command not found"


class Deriving(Racing):
    def derived_texts(self, seat, name):
        """What each feature says to a newcomer. `name` is that of a file and of a program, and holds no canary."""
        newcomer, call = uuid4().hex, {"tool_name": "Bash", "tool_use_id": "t", "tool_input": {"command": "git commit"}}
        failing = call | {"tool_input": {"command": f"{name} build"}}
        texts = {
            "start": hook("SessionStart", newcomer, source="startup"),
            "prompt": hook("UserPromptSubmit", newcomer, prompt=f"commit the zebra page in {name}.py"),
            "before a call": [hook("PreToolUse", newcomer, **use) for use in (call, failing)],
            "failure": hook("PostToolUseFailure", newcomer, **failing, error=NOT_FOUND.format(name)),
            "why": [thread("why", target, code=None).text for target in ("HEAD", f"{name}.py:1", f"{name}.py")],
            "report": thread("report", code=None).text + thread("report", "--json", code=None).text,
            "page": thread("view", "--output", "-", code=None).text,
            "improve": improve(code=None).text,
            "replay": thread("recall", "--replay", "--json", code=None).text,
        }
        return {feature: str(self.check(Seat(seat.project, "stranger"), text)) for feature, text in texts.items()}

    def let_a_model_pick(self, seat):
        def model(system, material):
            self.check(Seat(seat.project, "stranger"), material)
            lines = [json.loads(line) for line in material.splitlines() if line.startswith('{"candidate"')]
            pick = {"stands_alone": True, "weight": 5, "applies": "always", "verdict": "known"}
            actions = [
                pick | {"candidate": line["candidate"], "quote": line["text"], "point": point[0]}
                for line in (lines if system == prompts.CURATOR else ())
                if line["text"].startswith("Always") and (point := re.search(r"canary\d+x", line["text"]))
            ]
            return json.dumps({"actions": actions, "entries": []})

        with closing(shell_context()) as ctx:
            (run := distillation.Run(ctx, model)).distil(distillation.plan(ctx).batches)
        TALLY["picks"] += len(run.picked)

    @rule(seat=seats, fate=st.sampled_from(FATES), has_model=st.booleans())
    def repeat_a_wish_and_a_mistake(self, seat, fate, has_model):
        """Leaves in `shown` the features that showed each of its three canaries in the end."""
        self.sit(seat)
        stranger, name, sessions = Seat(seat.project, "stranger"), f"x{uuid4().hex[:8]}", [uuid4().hex for _ in "abc"]
        wish, cure, task = (self.new_text(stranger).split()[1] for _ in range(3))
        (folder := Path.cwd() / f"in-{name}").mkdir()
        (file := Path.cwd() / f"{name}.py").write_text(code := f"def {name}_total(rows):\n    return sum(rows)\n")
        for session in sessions:
            claude = Claude(folder, session)
            records = [claude.user("/thread-iso")] * (fate == "isolated")
            records += [claude.user(f"build the zebra page for {task}")]
            records += claude.tool("Bash", {"command": f"{name} build"}, NOT_FOUND.format(name), error=True)
            records += claude.tool("Bash", {"command": f"npx {name} build --for={cure}"}, "built")
            records += [claude.user(f"Always sign your commits with the {wish} key, please.")]
            if session != sessions[-1]:  # the report names a session that made no commit by its own title
                records += claude.tool("Write", {"file_path": str(file), "content": code}, "ok")
            records += [claude.assistant(f"The zebra page for {task} is built.")]
            thread("import", write_lines(self.folder / f"{session}.jsonl", now(records)))
        git(".", "add", file)
        git(".", "commit", "-m", "Add the page")
        if fate == "isolated":
            self.audience |= {canary: set() for canary in (wish, cure, task)}
        if has_model:
            self.let_a_model_pick(seat)
        texts = self.derived_texts(seat, name)
        if fate.endswith("later"):
            if fate == "hidden later":
                thread("config", "exclude", folder)
            for session in sessions if fate == "forgotten later" else ():
                thread("forget", session, "--yes")
            self.audience |= {canary: set() for canary in (wish, cure, task)}
            texts = self.derived_texts(seat, name)
            for session in sessions if fate == "hidden later" else ():  # later rules reset the setting
                thread("forget", session, "--yes")
            thread("config", "exclude", "--reset")
        TALLY["repeats"] += 1
        named = {"wish": wish, "cure": cure, "task": task}
        self.shown = {what: {one for one, text in texts.items() if canary in text} for what, canary in named.items()}
