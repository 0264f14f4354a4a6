"""Kilo CLI, which is OpenCode 1 under other names."""

from typing import TYPE_CHECKING

from core.harnesses.harness import SHARED_SKILLS, Folder, Harness, Live
from core.harnesses.opencode.declaration import HARNESS as OPENCODE

if TYPE_CHECKING:
    from core.config import Home
    from core.harnesses.relay import Relay
    from core.harnesses.wiring import Wiring
    from core.history.reader import Reader


def _reader() -> "type[Reader]":
    from core.harnesses.kilo.transcript import KiloReader

    return KiloReader


def _relay(home: "Home") -> "Relay":
    from core.harnesses.opencode.relay import OpenCodeRelay

    return OpenCodeRelay(HARNESS, home)


def _wiring() -> "Wiring":
    from core.harnesses.kilo.wiring import KiloWiring

    return KiloWiring(HARNESS)


HARNESS = Harness(
    name="kilo",
    title="Kilo",
    aliases=("kilocode",),
    program="kilo",
    folder=Folder("XDG_CONFIG_HOME", "~/.config", "kilo"),
    skills_folder=SHARED_SKILLS,
    project_skills_folder=".agents/skills",
    session_variables=OPENCODE.session_variables,
    agent_variable="KILO",
    tools={**OPENCODE.tools, "background_process": "shell", "schedule_wakeup": "schedule"},
    history_folders=lambda: [Folder("XDG_DATA_HOME", "~/.local/share", "kilo")()],
    reader=_reader,
    resume_arguments=OPENCODE.resume_arguments,
    prompt_arguments=OPENCODE.prompt_arguments,
    live=Live(wiring=_wiring, relay=_relay),
)
