"""Which function draws which view. It loads Rich, so only a terminal pays for it."""

from typing import assert_never

from rich.console import Console

from core.commands import views
from core.terminal import hits, improve_views, tables


def draw(console: Console, view: views.Drawing) -> None:
    match view:
        case views.Excerpts():
            hits.results(console, view.hits)
        case views.HitTable():
            hits.rows(console, view.hits)
        case views.HitWithLinks():
            hits.node(console, view.hit, view.links)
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
            improve_views.rules(console, view.rules)
        case _:
            assert_never(view)
