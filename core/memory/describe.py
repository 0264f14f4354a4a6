"""A record as JSON and as one line of text."""

from typing import Any

from core.store.records import Record
from core.store.sessions import short_name


def as_json(record: Record) -> dict[str, Any]:
    optional = {
        "label": record.label,
        "path": record.path,
        "basis": record.basis,
        "supersedes": record.replaces,
        "superseded_by": record.replaced_by,
        "bans": record.bans.splitlines() if record.bans else None,
    }
    return {
        "id": record.typed_id,
        "ref": record.short_id,
        "number": record.number,
        "kind": record.kind,
        "text": record.text,
        "status": record.status,
        "session": record.session,
        "author": record.author,
        "isolated": record.private,
        "global": record.is_global,
        "source": f"event-{record.source_event}" if record.source_event and not record.is_global else None,
        "created": record.created,
        "updated": record.updated,
    } | {name: value for name, value in optional.items() if value is not None}


def with_marks(record: Record, viewer: str | None) -> str:
    """The whole text, and whose it is."""
    marks = [record.path] if record.path else []
    if record.is_global:
        marks.append("global")
    elif record.session != viewer:
        marks.append(f"from session {short_name(record.session)}")
    if record.author == "agent" and not record.path:
        marks.append("recorded by the agent")
    if record.private:
        marks.append("isolated")
    return record.text + (f" ({'; '.join(marks)})" if marks else "")
