"""thread view: one self-contained page. It holds shared rows only, since it is easily passed on."""

import os
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files

from core import clock
from core.commands.reply import Reply
from core.commands.view import sections
from core.commands.view.markup import text
from core.errors import NotFoundError
from core.files import write_atomically
from core.memory.context import Context


def run(ctx: Context, output: str | None = None) -> Reply:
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


def render(ctx: Context) -> str:
    style, script = (files(__package__).joinpath(name).read_text(encoding="utf-8") for name in ("page.css", "page.js"))
    # Only this one script may run, and nothing may be fetched, whatever the stored text holds.
    script_hash = b64encode(sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{script_hash}'"
    parts = [
        build(ctx)
        for build in (sections.decisions, sections.work, sections.feedback, sections.lessons, sections.timeline)
    ]
    links = "".join(f'<a href="#{part.anchor}">{part.title} <b>{len(part.items):,}</b></a>' for part in parts)
    body = "\n".join(
        f'<section id="{part.anchor}"><h2>{part.title}</h2>{part.lead}<div class="items">{"".join(part.items)}</div>'
        f'<p class="none"{" hidden" if part.items else ""}>{"Nothing matches." if part.items else part.if_empty}</p>'
        f"</section>"
        for part in parts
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
<input id="filter" type="search" placeholder="Filter" aria-label="Filter">
<button id="theme" type="button">Light / dark</button>
<nav>{links}</nav>
</header>
<main>
{body}
</main>
<script>{script}</script>
</body>
</html>
"""
