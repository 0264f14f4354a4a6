"""The model's two tools. A server imports this to list them, so the work is imported on first use."""

from typing import Any

from core.commands.reply import Reply
from core.commands.tool_arguments import validated
from core.errors import ThreadError, UsageError
from core.memory.context import AGENT, USER, Context
from core.store import isolation
from core.text.escaping import one_line, plural, tag_safe

RECIPE_DESCRIPTION = "Note a fix that you verified and that this project will need again. No one-off edits or secrets."
RECIPE_PARAMETERS: dict[str, Any] = {
    "type": "object",
    "properties": {
        "title": {"type": "string"},
        "problem": {"type": "string", "description": "With the exact error."},
        "solution": {"type": "string"},
        "scope": {"type": "string", "description": "When it applies."},
        "keywords": {"type": "string"},
    },
    "required": ["title", "problem", "solution"],
}
REVIEW_DESCRIPTION = (
    "List what waits for the user's review, or pass on their wish to approve or reject it. They confirm."
)
_ACTIONS = ("list", "approve", "reject")
REVIEW_PARAMETERS: dict[str, Any] = {
    "type": "object",
    "properties": {
        "action": {"type": "string", "enum": list(_ACTIONS)},
        "id": {"type": "string"},
        "reason": {"type": "string"},
    },
    "required": ["action"],
}
_MOST_LISTED = 20


def _texts(arguments: dict[str, Any], schema: dict[str, Any]) -> dict[str, str]:
    if isinstance(words := arguments.get("keywords"), list):
        arguments = arguments | {"keywords": " ".join(map(str, words))}
    given = validated(arguments, schema)
    return {name: given.get(name, "").strip() for name in schema["properties"]}


def record_recipe(ctx: Context, arguments: dict[str, Any]) -> Reply:
    from core.learning.entries import authoring
    from core.learning.entries.entry import Entry
    from core.learning.layout import RECIPE

    try:
        if not ctx.settings.improve_enabled:
            raise ThreadError("The user has switched lessons and recipes off.")
        if ctx.viewer is None and isolation.is_any_isolated(ctx.store):
            raise ThreadError("The host did not say which session this is, and one here is isolated.")
        wording = _texts(arguments, RECIPE_PARAMETERS)
        recipe = Entry("", kind=RECIPE, applies_when=wording.pop("scope")).but(**wording)
        entry, is_new, _ = authoring.add(ctx.but(actor=AGENT), recipe)
    except ThreadError as error:
        return Reply({"id": "", "message": (message := f"NOT RECORDED. {error}")}, message, ok=False)
    message = (
        f"Recorded {entry.id} as your own note for this project." if is_new else f"Already recorded as {entry.id}."
    )
    return Reply({"id": entry.id, "message": message}, message)


def _request(arguments: dict[str, Any]) -> tuple[str, str, str]:
    found = _texts(arguments, REVIEW_PARAMETERS)
    action = found["action"] or "list"
    if action != "list" and not found["id"]:
        raise UsageError(f"{action} needs the id of a draft.")
    return action, found["id"], one_line(found["reason"])[:300]


def review_question(ctx: Context, arguments: dict[str, Any]) -> str | None:
    from core.commands.improve.describe import draft_data, in_full
    from core.learning.entries import drafts, library

    try:
        action, typed, reason = _request(arguments)
        if action == "list":
            return None
        data = draft_data(ctx, drafts.find(ctx.but(actor=AGENT), typed), library.all_entries(ctx.home))
    except ThreadError:  # the call itself will say what is wrong
        return None
    question = f"{action.capitalize()} this draft?\n{in_full(data | {'events': []})}"
    return f"{question}\n  reason: {reason}" if reason and action == "reject" else question


def review_drafts(ctx: Context, arguments: dict[str, Any], user_agreed: bool | None) -> Reply:
    try:
        reply = _review(ctx.but(actor=AGENT), *_request(arguments), user_agreed)
    except ThreadError as error:
        reply = Reply({"status": "error"}, str(error), ok=False)
    message = tag_safe(reply.text)
    return Reply({**reply.data, "message": message}, message, reply.ok)


def _review(ctx: Context, action: str, typed: str, reason: str, user_agreed: bool | None) -> Reply:
    from core.commands.improve import review
    from core.learning.entries import drafts

    if action == "list":
        found = review.waiting_drafts(ctx)
        lines = [one_line(f"- {one.id} ({one.entry.kind}, from {one.origin}): {one.entry.title}") for one in found]
        first = f"{plural(len(found), 'draft')} waiting. A draft binds nothing until the user approves it."
        return Reply({"count": len(found)}, "\n".join([first, *lines[:_MOST_LISTED]]))
    draft = drafts.find(ctx, typed)
    if user_agreed is None:
        line = f"/improve-review {action} {draft.id} {reason if action == 'reject' else ''}".rstrip()
        return Reply(
            {"status": "needs_user"}, f"Nothing has changed: only the user may do this. Ask them to type: {line}"
        )
    if not user_agreed:
        return Reply({"status": "declined"}, f"The user said no, so {draft.id} still waits.")
    if action == "approve":
        return review.approve(ctx.but(actor=USER), draft.id)
    return review.reject(ctx.but(actor=USER), draft.id, reason, by="user, at the agent's request")
