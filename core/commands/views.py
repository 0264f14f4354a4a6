"""What a reply may show on a terminal in place of its text. core/terminal/drawing.py draws each of these."""

from __future__ import annotations

from typing import TYPE_CHECKING, dataclass_transform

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


@dataclass_transform()
class _Drawn:
    """Takes its fields in the order declared. A NamedTuple for each view would add 3 ms to every start."""

    def __init__(self, *values: object) -> None:
        vars(self).update(zip(type(self).__annotations__, values, strict=True))


class Prose:
    """The text itself, wrapped to the terminal."""


class Clipped:
    """The text itself, with each line cut at the terminal's edge."""


class Excerpts(_Drawn):
    hits: list[Hit]


class HitTable(_Drawn):
    hits: list[Hit]


class HitWithLinks(_Drawn):
    hit: Hit
    links: list[Hit]


class SessionList(_Drawn):
    hits: list[Hit]


class FileStory(_Drawn):
    hits: list[Hit]


class SessionInFull(_Drawn):
    digest: Digest
    conversation: list[Entry]


class ProjectTable(_Drawn):
    rows: list[ProjectRow]


class RecordTable(_Drawn):
    rows: list[RecordJson]


class LineageTree(_Drawn):
    root: Node


class SettingTable(_Drawn):
    rows: list[SettingRow]


class StatsTables(_Drawn):
    stats: Stats


class Overview(_Drawn):
    remarks: list[str]
    groups: list[tuple[str, list[tuple[str, str]]]]  # a heading, and the name and text of each row


class EntryTable(_Drawn):
    entries: list[Data]


class EntryInFull(_Drawn):
    entry: Data


class DraftTable(_Drawn):
    drafts: list[Data]


class RuleTable(_Drawn):
    rules: list[Data]
    traps: list[Data]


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
