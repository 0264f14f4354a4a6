"""One session as OpenCode 1 or 2 exports it, laid out as its database's rows are, so that both give the same events."""

import json
import re
from collections.abc import Iterator

from core.errors import ThreadError
from core.harnesses.opencode.database import is_open, message_record, part_record
from core.history.fields import Json
from core.history.record_source import load_document, opening_of

# Keys may have been sorted, as by `jq -S`.
_OPENING = r'\s*\{\s*"(?:info"\s*:\s*\{|messages"\s*:\s*\[\s*\{\s*"info"\s*:)'


def is_export(path: str) -> bool:
    data = opening_of(path)
    opening = data.decode(json.detect_encoding(data), errors="ignore")  # PowerShell's `>` writes UTF-16
    return bool(re.match(_OPENING, opening) and re.search(r'"(?:id|sessionID)"\s*:\s*"ses', opening))


def exported_records(path: str) -> Iterator[Json]:
    document = load_document(path)
    if not isinstance(document, dict):
        raise ThreadError("not a session's export")
    about = document["info"]
    yield {
        "type": "session",
        "id": about["id"],
        "ancestors": [about["parentID"]] if about.get("parentID") else [],
        "directory": about.get("location", about).get("directory"),
        "title": about.get("title"),
        "time_created": about.get("time", {}).get("created"),
    }
    for message in document["messages"]:
        if "parts" in message:
            records = [part_record(part, message["info"]) for part in message["parts"]]
        else:
            records = [message_record(message, message["type"])]
        for record in records:
            about = {"id": record["data"].get("id"), "time": record["times"].get("created")}
            yield record | about | {"is_finished": not is_open(record)}
