"""Which function draws which view. It loads Rich, so only a terminal pays for it."""

from typing import assert_never

from rich.console import Console

from core.commands import views
from core.terminal import hits, improve_views, sessions, tables


def draw(console: Console, view: views.Drawing) -> None:
    match view:
        case views.Excerpts():
            hits.results(console, view.hits)
        case views.HitTable():
            console.print(hits.table_of(view.hits))
        case views.HitWithLinks():
            hits.node(console, view.hit, view.links)
        case views.SessionList():
            sessions.session_list(console, view.hits)
        case views.FileStory():
            sessions.story(console, view.hits)
        case views.SessionInFull():
            from core.terminal import reading  # Markdown takes as long to load as all the rest

            reading.session(console, view.digest, view.conversation)
        case views.ProjectTable():
            sessions.projects(console, view.rows)
        case views.RecordTable():
            tables.records(console, view.rows)
        case views.LineageTree():
            tables.lineage(console, view.root)
        case views.SettingTable():
            tables.settings(console, view.rows)
        case views.StatsTables():
            tables.stats(console, view.stats)
        case views.Overview():
            tables.overview(console, view.remarks, view.groups)
        case views.EntryTable():
            improve_views.entries(console, view.entries)
        case views.EntryInFull():
            improve_views.entry(console, view.entry)
        case views.DraftTable():
            improve_views.drafts(console, view.drafts)
        case views.RuleTable():
            improve_views.rules(console, view.rules, view.traps)
        case _:
            assert_never(view)
