"""The chain from events to a draft, an entry, its rules and its skill."""

from core.learning.entries import drafts, library, skills
from core.learning.entries.entry import Entry
from core.learning.guard import rules
from core.learning.guard.state import Streak
from core.memory import citations
from core.memory.context import Context
from core.memory.lineage import Node, event_node, node
from core.store.events import Event


def status_of(entry: Entry) -> str:
    return "unconfirmed" if not entry.confirmed else entry.maturity if entry.enabled else "disabled"


def entry_tree(ctx: Context, typed: str) -> Node | None:
    """The tree of an entry, a draft or a rule of this project."""
    chain = _Chain(ctx)
    if rule := next((rule for rule in chain.rules if rule["id"] == typed), None):
        linked = [chain.tree(entry, "explained by") for entry in chain.entries if entry.id == rule.get("lessonId")]
        return _rule_node(rule, "", chain.sources(rule.get("sources")) + linked)
    entry = library.pick(chain.entries, typed)
    return chain.tree(entry) if entry else None


def made_from(ctx: Context, event: Event) -> list[Node]:
    chain = _Chain(ctx)
    cited = [
        entry
        for entry in chain.entries
        if any(citations.names(one, event) for one in citations.from_text(entry.sources))
    ]
    failed = [
        rule for rule in chain.rules if any(citations.names(one, event) for one in citations.valid(rule.get("sources")))
    ]
    return [chain.tree(entry.but(sources=""), "led to") for entry in cited] + [
        _rule_node(rule, "led to") for rule in failed
    ]


class _Chain:
    def __init__(self, ctx: Context) -> None:
        self.ctx = ctx
        self.waiting = {draft.id: draft for draft in drafts.pending_here(ctx)}
        self.entries = library.here(ctx, library.all_entries(ctx.home)) + [
            draft.entry for draft in self.waiting.values()
        ]
        self.rules = rules.current(ctx)

    def sources(self, cited: object) -> list[Node]:
        events = (citations.resolve(self.ctx, citation) for citation in citations.valid(cited))
        return [event_node(event, "source") for event in events if event]

    def tree(self, entry: Entry, relation: str = "") -> Node:
        children = self.sources(citations.from_text(entry.sources))
        if entry.seeds and entry.id not in self.waiting:
            children.append(
                node(
                    entry.id, "draft", "", "came from", status="approved", ts=entry.created, author=entry.attributed_to
                )
            )
        graduates = self.waiting[entry.id].graduates if entry.id in self.waiting else ""
        for other in self.entries:
            if other.id == entry.id:
                continue
            if other.id in (entry.supersedes, graduates):
                related = "came from" if graduates else "replaced" if entry.confirmed else "would replace"
                children.append(self._node(other, related, self.sources(citations.from_text(other.sources))))
            elif other.supersedes == entry.id:
                children.append(self._node(other, "replaced by" if other.confirmed else "may be replaced by"))
            elif other.attributed_to == drafts.PROPOSAL_OF + entry.id:
                children.append(self._node(other, "proposed as a skill"))
        children += [_rule_node(rule, "led to") for rule in self.rules if rule.get("lessonId") == entry.id]
        if entry.skill:
            children.append(node(entry.skill, "skill", ", ".join(skills.written_for(self.ctx.home, entry)), "led to"))
        return self._node(entry, relation, children)

    def _node(self, entry: Entry, relation: str, children: list[Node] | None = None) -> Node:
        kind, status = ("draft", "waiting") if entry.id in self.waiting else (entry.kind, status_of(entry))
        return node(
            entry.id, kind, entry.title, relation, children, status=status, ts=entry.created, author=entry.attributed_to
        )


def _rule_node(rule: Streak, relation: str, children: list[Node] | None = None) -> Node:
    return node(
        rule["id"], "rule", f"{rule['tool']} {rule.get('argsHint', '')}", relation, children, status=rule["mode"]
    )
