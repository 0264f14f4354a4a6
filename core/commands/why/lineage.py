"""thread why ID: where a record, an event or an entry came from, as a tree."""

from collections.abc import Iterator

from core.commands.reply import Reply
from core.commands.views import LineageTree
from core.learning.lineage import made_from
from core.memory.context import Context
from core.memory.ids import EVENT, Reference, context_for, find_event, find_record
from core.memory.lineage import Node, event_tree, record_tree
from core.store.records import DECISION
from core.text.escaping import one_line


def reply_with(tree: Node) -> Reply:
    return Reply(tree, "\n".join(_lines(tree, 0)), view=LineageTree(tree))


def tree_of(ctx: Context, reference: Reference) -> Node:
    ctx = context_for(ctx, reference)
    if reference.kind != EVENT:
        return record_tree(ctx, find_record(ctx, reference, "" if reference.kind else DECISION))
    event = find_event(ctx, reference.number)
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
