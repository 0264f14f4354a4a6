"""What a reply may show on a terminal in place of its text. core/terminal/drawing.py draws each of these."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:  # every command loads this file, and must not pay for the others
    from core.commands.config import SettingRow
    from core.commands.improve.describe import Data
    from core.commands.sessions.projects import ProjectRow
    from core.commands.stats import Stats
    from core.memory.conversation import Entry
    from core.memory.describe import RecordJson
    from core.memory.digest import Digest
    from core.memory.lineage import Node
    from core.search.hits import Hit


class Prose:
    """The text itself, wrapped to the terminal."""


class Excerpts(NamedTuple):
    hits: list[Hit]


class HitTable(NamedTuple):
    hits: list[Hit]


class HitWithLinks(NamedTuple):
    hit: Hit
    links: list[Hit]


class SessionList(NamedTuple):
    hits: list[Hit]


class FileStory(NamedTuple):
    hits: list[Hit]


class SessionInFull(NamedTuple):
    digest: Digest
    conversation: list[Entry]


class ProjectTable(NamedTuple):
    rows: list[ProjectRow]


class RecordTable(NamedTuple):
    rows: list[RecordJson]


class LineageTree(NamedTuple):
    root: Node


class SettingTable(NamedTuple):
    rows: list[SettingRow]


class StatsTables(NamedTuple):
    stats: Stats


class Overview(NamedTuple):
    remarks: list[str]
    groups: list[tuple[str, list[tuple[str, str]]]]  # a heading, and the name and text of each row


class EntryTable(NamedTuple):
    entries: list[Data]


class EntryInFull(NamedTuple):
    entry: Data


class DraftTable(NamedTuple):
    drafts: list[Data]


class RuleTable(NamedTuple):
    rules: list[Data]


Drawing = (
    Excerpts
    | HitTable
    | HitWithLinks
    | SessionList
    | FileStory
    | SessionInFull
    | ProjectTable
    | RecordTable
    | LineageTree
    | SettingTable
    | StatsTables
    | Overview
    | EntryTable
    | EntryInFull
    | DraftTable
    | RuleTable
)
