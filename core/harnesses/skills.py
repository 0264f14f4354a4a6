"""The skills that installing writes: a stub for each command, without which the line would not reach a hook."""

import os
from contextlib import suppress

from core.errors import ThreadError
from core.files import read_text
from core.harnesses import registry
from core.harnesses.harness import SHARED_SKILLS
from core.harnesses.hooks import STUB_OPENING
from core.harnesses.wiring import OUR_FILE, Edit, Wiring
from core.text.phrases import SLASH_COMMANDS

# Harnesses that are not wired list the shared folder too, and show this to their model.
_STUB = (
    " Only a hook can carry it out, and none did, so nothing was recorded, changed or isolated. Do not run or imitate "
    "it. Tell the user so, and that `thread doctor`, in their own terminal, says how to wire this agent."
)
_NEVER_IMPLICIT = f"# {OUR_FILE}\npolicy:\n  allow_implicit_invocation: false\n"


def own_edits(folder: str, *, installing: bool) -> list[Edit]:
    """Edits to the skills in a folder that only one harness reads."""
    # Removes the skill that 0.1.0 installed.
    contract = _skill_file(os.path.join(folder, "thread", "SKILL.md"), "", "thread", False)
    stubs = [_stub(folder, name, installing) for name in SLASH_COMMANDS]
    return stubs if contract.is_taken else [contract, *stubs]


def shared_edits(wiring: Wiring, *, installing: bool) -> list[Edit]:
    """Edits to the skills in the shared folder. They stay while another wired harness needs them."""
    if not installing and _are_needed_by_others(wiring):
        return []
    folder = SHARED_SKILLS()
    policies = [
        _skill_file(os.path.join(folder, name, "agents", "openai.yaml"), _NEVER_IMPLICIT, name, installing)
        for name in SLASH_COMMANDS
    ]
    return [*own_edits(folder, installing=installing), *policies]


def _are_needed_by_others(wiring: Wiring) -> bool:
    for one in map(registry.harness, registry.live_harnesses()):
        with suppress(ThreadError):
            if one is not wiring.harness and (other := one.wiring()).shares_stubs and other.wired_command():
                return True
    return False


def _stub(folder: str, name: str, installing: bool) -> Edit:
    text = (
        f"---\nname: {name}\ndescription: A Thread command for the user to type. Never load it.\n"
        f"disable-model-invocation: true\n---\n<!-- {OUR_FILE} -->\n\n{STUB_OPENING} /{name}.{_STUB}\n"
    )
    return _skill_file(os.path.join(folder, name, "SKILL.md"), text, name, installing)


def _skill_file(path: str, text: str, name: str, installing: bool) -> Edit:
    """Someone else's file of that name stays."""
    before = read_text(path)
    is_taken = before is not None and OUR_FILE not in before
    return Edit(
        path, before, before if is_taken else text if installing else None, name, is_skill=True, is_taken=is_taken
    )
