"""thread why: lineage as a tree."""

from collections.abc import Iterator

from core.commands.reply import Reply
from core.commands.views import LineageTree
from core.errors import NotFoundError, UsageError
from core.learning.lineage import entry_tree, made_from
from core.memory.context import Context
from core.memory.ids import EVENT, context_for, find_record, parse_reference
from core.memory.lineage import Node, event_tree, record_tree
from core.store.records import ASSET, DECISION
from core.text.escaping import one_line


def run(ctx: Context, target: str) -> Reply:
    tree = _tree(ctx, target.strip())
    return Reply(tree, "\n".join(_lines(tree, 0)), view=LineageTree(tree))


def _tree(ctx: Context, target: str) -> Node:
    if not target:
        raise UsageError("Name an id, such as dec-3, event-12 or a lesson's.")
    if (reference := parse_reference(target)) is None:
        if assets := ctx.records.alike(ASSET, ctx.project.relative(target, ctx.cwd)):
            return record_tree(ctx, assets[0])
        if tree := entry_tree(ctx, target):
            return tree
        raise NotFoundError(f"Nothing here has the id {target[:80]!r}; ids look like dec-3, event-12 or lesson-….")
    ctx = context_for(ctx, reference)
    if reference.kind != EVENT:
        return record_tree(ctx, find_record(ctx, reference, "" if reference.kind else DECISION))
    if (event := ctx.events.get(reference.number)) is None:
        raise NotFoundError(f"There is no event-{reference.number} here; `thread search` prints event ids.")
    tree = event_tree(ctx, event)
    tree["children"] += made_from(ctx, event)
    return tree


def _lines(node: Node, depth: int) -> Iterator[str]:
    state = node.get("status") or node["kind"]
    yield "  " * depth + one_line(
        f"{node['relation']} {node['id']} ({state})" + (f": {node['text']}" if node["text"] else "")
    )
    for child in node["children"]:
        yield from _lines(child, depth + 1)
