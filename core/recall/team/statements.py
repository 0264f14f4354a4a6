"""What the memory files say, sentence by sentence, and which of that bears on a rule."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple, cast

from core.cues import stamp_of
from core.memory.context import Context
from core.recall.team.files import Found, MemoryFile, Reach
from core.recall.team.matching import Claim, claims_of, contradicts, says
from core.store import tombstones
from core.text.escaping import one_line
from core.text.masking import mask

_LONGEST, _MOST_STATEMENTS = 300, 3000
_NOT_PROSE = r"(?ms)\A---\n.*?^---$|^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)|<!--.*?(?:-->|\Z)"
_BULLET = r"\s*(?:> ?)*(?:[-*+•]\s+(?:\[.\] )?|\d+[.)]\s+|\d+、)"
_SENTENCE_END = r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+|(?<=[。！？])"
# A heading or a lead-in that turns each item below it into a ban.
_BANS_BELOW = (
    r"(?i)(?!.* and )(?:[\w ]* )?(?:never|do not|don['’]?ts?|avoid|not to do|forbidden)(?: do)?(?: this| these)?"
    r"|.{0,4}(?:禁止|不要|避免).{0,2}"
)


class Statement(NamedTuple):
    text: str
    file: str
    line: int
    folder: str
    reach: Reach
    readers: list[str]
    path: str

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}"


class TeamMemory:
    def __init__(self, statements: list[Statement]) -> None:
        self.statements = statements

    @classmethod
    def of(cls, ctx: Context) -> "TeamMemory":
        """Read once, and again only when a stamp has changed, since a review asks for each of its offers."""
        key = ctx.project.folder, ctx.project.worktree
        stamps, memory = ctx.team_memories.get(key, ({}, None))
        if memory is None or any(stamp_of(path) != stamp for path, stamp in stamps.items()):
            found = Found(ctx, ctx.project.worktree)
            memory = cls.read(ctx, found)
            ctx.team_memories[key] = {path: stamp_of(path) for path in found.watched}, memory
        return cast(TeamMemory, memory)

    @classmethod
    def read(cls, ctx: Context, found: Found) -> "TeamMemory":
        """From the files as they are now, without their secrets and what the user has had us forget."""
        files = found.files.values()
        redact = (tombstones.text_redactor(ctx.store) if files else None) or str
        statements = [
            Statement(redact(text), file.name, line, file.folder, file.reach, sorted(file.readers), file.path)
            for file in sorted(files, key=lambda file: bool(file.folder))
            for line, text in _sentences_in(file)
        ]
        return cls(statements[:_MOST_STATEMENTS])

    @cached_property
    def _claims(self) -> list[Claim]:
        return claims_of(one.text for one in self.statements)

    @cached_property
    def _holders(self) -> dict[str, list[int]]:
        holders = defaultdict(list)
        for place, claim in enumerate(self._claims):
            for term in claim.terms:
                holders[term].append(place)
        return dict(holders)

    def that_says(self, rule: str) -> Statement | None:
        return next(iter(self.saying([rule])[0]), None)

    def objections(self, rule: str) -> list[str]:
        """For the user who is about to make this a rule. A subfolder may differ on purpose, and a table only lists."""
        if not self.statements or self.that_says(rule):
            return []
        claims = claims_of(filter(None, re.split(_SENTENCE_END, rule)))
        against = (
            one
            for one, theirs in zip(self.statements, self._claims, strict=True)
            if not (one.folder or one.text.startswith("|")) and any(contradicts(theirs, claim) for claim in claims)
        )
        return [one_line(f"It seems to contradict {one.place}: {one.text}") for one in against][:1]

    def saying(self, rules: list[str]) -> list[list[Statement]]:
        """For each rule, the statements that say it already, the closest first."""
        if not (self.statements and rules):
            return [[] for _ in rules]
        found = []
        for rule in claims_of(rules):
            near = {place for term in rule.terms for place in self._holders.get(term, ())}
            places = [place for place in near if says(self._claims[place], rule)]
            places.sort(key=lambda place: (len(self._claims[place].terms ^ rule.terms), place))
            found.append([self.statements[place] for place in places])
        return found


def _sentences_in(file: MemoryFile) -> Iterator[tuple[int, str]]:
    """Each with the line on which its paragraph or item begins."""
    text = mask(re.sub(r"\r\n?", "\n", file.text))
    prose = re.sub(_NOT_PROSE, lambda found: "\n" * found[0].count("\n"), text)
    ban = ""
    for number, is_item, block in _blocks(prose.split("\n")):
        block = one_line(re.sub(r"\*\*|(?<!\w)__(?=\w+ )|^> ", "", block))
        if block.startswith("#") or block.endswith((":", "：")):
            is_ban = re.fullmatch(_BANS_BELOW, re.sub(r"^\W+|\W+$", "", block))
            ban = "" if not is_ban else "Do not: " if is_ban[0].isascii() else "不要："
            continue
        ban = ban if is_item else ""
        lead = "Do not: " if block.startswith("❌") else ban
        for sentence in re.split(_SENTENCE_END, block.lstrip("✅❌ ")):
            if 3 < len(sentence) <= _LONGEST and not re.fullmatch(r"@\S+|\W+", sentence):
                yield number, lead + sentence
            lead = ""


def _blocks(lines: list[str]) -> Iterator[tuple[int, bool, str]]:
    """Headings, items, rows and paragraphs, with their wrapped lines joined."""
    start, is_item, held = 0, False, list[str]()
    for number, line in enumerate([*lines, ""], 1):
        bullet, stands_alone = re.match(_BULLET, line), line.lstrip().startswith(("#", "|", "@"))
        is_wrapped = bool(held) and (line[:1].isspace() or line[:1].islower() or len(held[-1]) > 60)
        if held and (bullet or stands_alone or not line.strip() or not is_wrapped or held[0][0] in "#|@"):
            yield start, is_item, " ".join(held)
            held = []
        if words := line[bullet.end() if bullet else 0 :].strip():
            if not held:
                start, is_item = number, bool(bullet)
            held.append(words)
