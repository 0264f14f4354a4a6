"""Where to send a user whose command found no memory here."""

import os
from contextlib import suppress

from core.harnesses import registry
from core.memory.context import Context
from core.memory.kinship import link_advice
from core.privacy.hiding import shown_projects
from core.project import DESCRIPTION_FILE, Project, address_of
from core.store.database import MEMORY_FILE
from core.text.escaping import plural, shell_word

Step = tuple[str, str]  # a command, and what it is for


def other_projects(ctx: Context) -> list[Context]:
    return [
        ctx.in_project(project)
        for project in shown_projects(ctx)
        if project.folder != ctx.project.folder and os.path.exists(os.path.join(project.folder, MEMORY_FILE))
    ]


def steps_to_memory(ctx: Context) -> list[Step]:
    """An import is advised only while nothing is stored anywhere, since after one another would find nothing new."""
    if others := other_projects(ctx):
        return [("thread projects", f"list the {plural(len(others), 'other project')} with memory")]
    if ctx.store.exists:
        return []
    places = (place for harness in registry.harnesses() for place in harness.history_places())
    if ctx.settings.history_folders or any(map(os.path.exists, places)):
        return [("thread import", "read your agents' past sessions")]
    return [("thread import PATH", "read transcripts from elsewhere (your agents keep none here)")]


def teammate_steps(ctx: Context) -> list[Step]:
    from core.commands.share import DEFAULT_FOLDER, unread_files

    folder = os.path.join(ctx.project.worktree, DEFAULT_FOLDER)
    if not (count := unread_files(ctx, folder)):
        return []
    with suppress(ValueError):  # it is on another drive
        folder = os.path.relpath(folder)
    command = f"thread import {shell_word(folder)}"
    return [(command, f"take in {plural(count, 'file')} that teammates shared")]


def sentences(steps: list[Step]) -> list[str]:
    return [f"To {purpose}, run: {command}" for command, purpose in steps]


def elsewhere(ctx: Context) -> list[str]:
    """For a command that works with no memory too: where more of it may be."""
    return list(filter(None, [link_advice(ctx)])) if ctx.store.exists else nothing_here(ctx)


def nothing_here(ctx: Context) -> list[str]:
    advice = sentences(teammate_steps(ctx) + steps_to_memory(ctx))
    return [*filter(None, [link_advice(ctx)]), *advice]


def damage_notice(ctx: Context) -> str:
    repair = f"thread doctor --repair --project {shell_word(address_of(ctx.home, ctx.project))}"
    return f"The store of {ctx.project.root} cannot be read and was left out. Run `{repair}`, then this command again."


def nameless_notice(project: Project) -> str:
    return (
        f"{project.folder} was left out, because its {DESCRIPTION_FILE} is lost or damaged. "
        f"Run `thread doctor --repair` in the folder that it is named after, then this command again."
    )
