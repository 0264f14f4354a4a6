"""thread view: one self-contained page. It holds shared rows only, since it is easily passed on."""

import os
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files

from core import clock
from core.commands.pointers import steps_to_memory
from core.commands.reply import Reply
from core.commands.view import sections, timeline, work
from core.commands.view.markup import command, text
from core.errors import NotFoundError
from core.files import write_atomically
from core.memory import digests
from core.memory.context import Context


def run(ctx: Context, output: str | None = None) -> Reply:
    digests.refresh_before_reading(ctx)
    page = render(ctx.but(viewer=None))
    if output == "-":
        return Reply({"html": page}, page)
    path = os.path.abspath(os.path.expanduser(output)) if output else os.path.join(ctx.project.folder, "view.html")
    if output and (os.path.isdir(path) or not os.path.isdir(os.path.dirname(path))):
        raise NotFoundError(f"Cannot write {path}; name a file in a folder that exists.")
    write_atomically(path, page, durable=False)
    return Reply(
        {"path": path, "bytes": os.path.getsize(path)},
        path,
        notes=("Open it in a browser; it needs no server or network.",),
    )


def _introduction(ctx: Context) -> str:
    steps = [("thread install", "record the sessions of your agents from now on"), *steps_to_memory(ctx)]
    if all(not line.startswith("thread import") for line, _ in steps):
        steps.insert(1, ("thread import", "read your agents' past sessions"))
    rows = "".join(f"<p>{command(line)} to {text(purpose)}</p>" for line, purpose in steps)
    return (
        '<div class="box" id="introduction"><h2>This project has no sessions yet</h2><p>This page shows what you and '
        f"your coding agents did here, and what was decided. Run one of these, then {command('thread view')} again:"
        f"</p>{rows}</div>"
    )


def render(ctx: Context) -> str:
    style, script = (files(__package__).joinpath(name).read_text(encoding="utf-8") for name in ("page.css", "page.js"))
    # Only this one script may run, and nothing may be fetched, whatever the stored text holds.
    script_hash = b64encode(sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{script_hash}'"
    found = digests.latest(ctx)
    sessions, left_out = timeline.sessions(ctx, found)
    curated = (sections.decisions, sections.goals, sections.feedback, sections.lessons)
    parts = [sections.waiting(ctx), work.report(ctx, found), *(build(ctx) for build in curated)]
    parts += [work.changed_files(found[: len(sessions.items)]), sessions]
    filled = [part for part in parts if part.items]
    links = "".join(f'<a href="#{part.anchor}">{part.title} <b>{len(part.items):,}</b></a>' for part in filled)
    body = "\n".join(
        f'<section id="{part.anchor}"><h2>{part.title}</h2>{part.markup or "".join(part.items)}</section>'
        for part in filled
    )
    remarks = "".join(
        f"<p>{remark}</p>" for remark in (left_out, *(part.if_empty for part in parts if not part.items)) if remark
    )
    name = text(os.path.basename(ctx.project.root) or ctx.project.root)
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{name}: thread memory</title>
<style>{style}</style>
</head>
<body>
<header>
<div><h1>{name}</h1><small>Thread memory as of {clock.local(ctx.now())}</small></div>
<input id="filter" type="search" placeholder='Filter by words or "a phrase"' aria-label="Filter" autocomplete="off">
<button id="theme" type="button">Light / dark</button>
<nav>{links}</nav>
</header>
<main>
<p id="coverage" hidden>The filter finds the letters that you type in what this page holds. It does not cover tool
output, file contents, reasoning, subagents or the ends of very long messages; {command("thread search WORDS")} does.
{left_out}</p>
<p id="nothing" hidden>Nothing on this page matches.</p>
{"" if found else _introduction(ctx)}
{body}
</main>
<footer>{remarks}</footer>
<script>{script}</script>
</body>
</html>
"""
