"""The tools that a model can call, the same through a plugin and over MCP."""

from collections.abc import Callable
from typing import Any, NamedTuple

from core.commands import query_tool, register
from core.commands.catch_up import catch_up
from core.commands.improve import tools as improve
from core.commands.reply import Reply
from core.commands.tool_arguments import validated
from core.errors import UsageError
from core.memory.context import AGENT, Context
from core.privacy.admission import require_agent_may_record
from core.privacy.hiding import require_agent_may_read

Arguments = dict[str, Any]
REVIEW_TOOL = "improve_review_drafts"


class Tool(NamedTuple):
    name: str
    description: str
    parameters: dict[str, Any]
    run: Callable[..., Reply]
    read_only: bool = False


def record_decision(ctx: Context, arguments: Arguments) -> Reply:
    given = validated(arguments, _DECISION_PARAMETERS)
    if not given.get("text"):
        raise UsageError("Nothing was recorded: `text` must hold the decision.")
    if given.get("preference"):
        if given.get("supersedes_id"):
            raise UsageError("Nothing was recorded: a preference supersedes no decision, so leave supersedes_id out.")
        return register.run(ctx, "fdb", given["text"])
    return register.run(ctx, "dec", given["text"], supersedes=str(given.get("supersedes_id") or ""))


_DECISION_PARAMETERS = {
    "type": "object",
    "properties": {
        "text": {"type": "string", "description": "One sentence, no reasoning"},
        "supersedes_id": {"type": "integer", "description": "The decision that it replaces"},
        "preference": {"type": "boolean", "description": "The user's standing preference; they confirm it"},
    },
    "required": ["text"],
}

TOOLS = (
    Tool("query_session_memory", query_tool.DESCRIPTION, query_tool.PARAMETERS, query_tool.run, read_only=True),
    Tool(
        "record_decision",
        "Record a settled decision for later sessions, labelled as your own.",
        _DECISION_PARAMETERS,
        record_decision,
    ),
    Tool("improve_record_recipe", improve.RECIPE_DESCRIPTION, improve.RECIPE_PARAMETERS, improve.record_recipe),
    Tool(REVIEW_TOOL, improve.REVIEW_DESCRIPTION, improve.REVIEW_PARAMETERS, improve.review_drafts),
)


def question_for_user(ctx: Context, name: str, arguments: object) -> str | None:
    """What the host has to ask before this call may take effect."""
    return (
        improve.review_question(ctx.but(actor=AGENT), arguments)
        if name == REVIEW_TOOL and isinstance(arguments, dict)
        else None
    )


def call_tool(
    ctx: Context, name: str, arguments: object, call: str | None = None, user_agreed: bool | None = None
) -> Reply:
    if (tool := next((tool for tool in TOOLS if tool.name == name), None)) is None:
        raise UsageError(f"There is no tool {name[:60]!r}.")
    if not isinstance(arguments, dict):
        raise UsageError("The arguments must be an object.")
    (require_agent_may_read if tool.read_only else require_agent_may_record)(ctx)
    ctx = ctx.but(actor=AGENT)
    catch_up(ctx)
    if call and not tool.read_only:
        recent = ctx.events.where(session=ctx.session).newest_first(50)
        ctx.source_event = next((event.id for event in recent if event.call == call), None)
    return tool.run(ctx, arguments, user_agreed) if name == REVIEW_TOOL else tool.run(ctx, arguments)
