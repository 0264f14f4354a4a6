"""The skills that installing writes: the contract, and a stub for each command that a hook answers."""

import json
import os
from contextlib import suppress

from core.errors import ThreadError
from core.files import read_text
from core.harnesses import registry
from core.harnesses.harness import SHARED_SKILLS
from core.harnesses.hooks import STUB_OPENING
from core.harnesses.wiring import OUR_FILE, Edit, Wiring
from core.memory.contract import CONTRACT, SKILL_DESCRIPTION
from core.text.phrases import SLASH_COMMANDS

# Harnesses that are not wired list the shared folder too, so each text says what holds there.
_WITHOUT_TOOLS = "- If you have none of these tools, Thread is not wired into this agent: ignore this skill."
_STUB = (
    " Only a hook can carry it out, and none did, so nothing was recorded, changed or isolated. Do not run or imitate "
    "it. Tell the user so, and that `thread doctor`, in their own terminal, says how to wire this agent."
)
_NEVER_IMPLICIT = f"# {OUR_FILE}\npolicy:\n  allow_implicit_invocation: false\n"


def own_edits(folder: str, *, installing: bool) -> list[Edit]:
    """In a folder that one harness alone reads."""
    return [_contract(folder, installing), *(_stub(folder, name, installing) for name in SLASH_COMMANDS)]


def shared_edits(wiring: Wiring, *, installing: bool) -> list[Edit]:
    """In the shared folder. What another wired harness needs stays."""
    folder, needed = SHARED_SKILLS(), set() if installing else _needed_by_others(wiring)
    edits = [] if needed else [_contract(folder, installing)]
    if wiring.shared_skills == "commands" and "commands" not in needed:
        for name in SLASH_COMMANDS:
            policy = os.path.join(folder, name, "agents", "openai.yaml")
            edits += [_stub(folder, name, installing), _skill_file(policy, _NEVER_IMPLICIT, name, installing)]
    return edits


def _needed_by_others(wiring: Wiring) -> set[str]:
    needed: set[str] = set()
    for name, live in registry.live_harnesses().items():
        with suppress(ThreadError):
            if name != wiring.harness.name and (other := live.wiring()).shared_skills and other.wired_command():
                needed.add(other.shared_skills)
    return needed


def _contract(folder: str, installing: bool) -> Edit:
    return _skill(folder, "thread", SKILL_DESCRIPTION, "", f"{CONTRACT}\n{_WITHOUT_TOOLS}", installing)


def _stub(folder: str, name: str, installing: bool) -> Edit:
    """Without it the harness would not pass the line to a hook."""
    description, body = "A Thread command for the user to type. Never load it.", f"{STUB_OPENING} /{name}.{_STUB}"
    return _skill(folder, name, description, "disable-model-invocation: true\n", body, installing)


def _skill(folder: str, name: str, description: str, flags: str, body: str, installing: bool) -> Edit:
    text = f"---\nname: {name}\ndescription: {json.dumps(description)}\n{flags}---\n<!-- {OUR_FILE} -->\n\n{body}\n"
    return _skill_file(os.path.join(folder, name, "SKILL.md"), text, name, installing)


def _skill_file(path: str, text: str, name: str, installing: bool) -> Edit:
    """Someone else's file of that name stays."""
    before = read_text(path)
    is_taken = before is not None and OUR_FILE not in before
    return Edit(
        path, before, before if is_taken else text if installing else None, name, is_skill=True, is_taken=is_taken
    )
