"""A record as JSON and as one line of text."""

from typing import NotRequired, TypedDict

from core.store.records import Author, Record, RecordKind, Status
from core.store.sessions import short_name
from core.text.masking import mask_unasked

RecordJson = TypedDict(
    "RecordJson",
    {
        "id": str,
        "ref": str,
        "number": int,
        "kind": RecordKind,
        "text": str,
        "status": Status,
        "session": str,
        "author": Author,
        "isolated": bool,
        "global": bool,
        "source": str | None,
        "created": str,
        "updated": str,
        "label": NotRequired[str],
        "path": NotRequired[str],
        "basis": NotRequired[str],
        "supersedes": NotRequired[int],
        "superseded_by": NotRequired[int],
        "bans": NotRequired[list[str]],
    },
)


def as_json(record: Record) -> RecordJson:
    data: RecordJson = {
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
    }
    if record.label is not None:
        data["label"] = record.label
    if record.path is not None:
        data["path"] = record.path
    if record.basis is not None:
        data["basis"] = record.basis
    if record.replaces is not None:
        data["supersedes"] = record.replaces
    if record.replaced_by is not None:
        data["superseded_by"] = record.replaced_by
    if record.bans:
        data["bans"] = record.bans.splitlines()
    return data


def as_sent(record: Record) -> str:
    """Its text for a card. Only what the user registered is sent with any password that it may mention."""
    return record.text if record.author == "user" else mask_unasked(record.text)


def with_marks(record: Record, viewer: str | None) -> str:
    """The whole text, and whose it is."""
    marks = [record.path] if record.path else []
    if record.is_global:
        marks.append("global")
    elif record.author == "teammate":
        marks.append("from a teammate")
    elif record.session != viewer:
        marks.append(f"from session {short_name(record.session)}")
    if record.author == "agent" and not record.path:
        marks.append("recorded by the agent")
    if record.private:
        marks.append("isolated")
    return as_sent(record) + (f" ({'; '.join(marks)})" if marks else "")
