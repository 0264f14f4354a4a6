"""Reading the fields of a harness's JSON, in a transcript or in a hook's payload."""

import json
from typing import Any

from core.errors import LimitError
from core.store.events import name_of as name_of
from core.text.masking import MAX_DEPTH

Json = dict[str, Any]
Images = list[tuple[str, bytes]]


def text_of(content: Any, images: Images, depth: int = 0) -> str:
    """The text of a string or of content blocks. Inline images are moved to `images`; unknown blocks stay as JSON."""
    if isinstance(content, str):
        return content
    if isinstance(content, list):
        if depth > MAX_DEPTH:
            raise LimitError(f"nested more than {MAX_DEPTH} levels deep")
        return "\n".join(filter(None, (text_of(block, images, depth + 1) for block in content)))
    if isinstance(content, dict):
        if isinstance(text := content.get("text"), str):
            return text
        if (inline := _inline_file(content)) is not None:
            images += _decoded(*inline)
            return ""
    return "" if content is None else json.dumps(content, ensure_ascii=False)


def _inline_file(block: Json) -> tuple[str, str] | None:
    """The media type and the base64 of a block that holds an image or a file, in any of the usual APIs."""
    source = next(
        (block[key] for key in ("source", "inlineData", "image_url") if isinstance(block.get(key), dict)), block
    )
    media_type, data = source.get("media_type") or source.get("mimeType") or source.get("mediaType"), source.get("data")
    if isinstance(address := source.get("image_url") or source.get("url"), str) and address.startswith("data:"):
        media_type, _, data = address.removeprefix("data:").partition(";base64,")
    is_image = block.get("type") in ("image", "input_image", "image_url")
    if str(media_type).startswith(("image/", "application/pdf")) and isinstance(data, str):
        return str(media_type), data
    return ("", "") if (is_image and data is not None) or source.get("type") == "base64" else None


def _decoded(media_type: str, data: str) -> Images:
    """An image that cannot be decoded is left out: its base64 is nobody's words."""
    from binascii import a2b_base64

    try:
        return [(media_type, a2b_base64(data))] if data else []
    except ValueError:
        return []


def arguments_of(value: Any) -> Any:
    """Arguments that a harness logged as a JSON string."""
    if isinstance(value, str) and value.lstrip().startswith("{"):
        try:
            return json.loads(value)
        except ValueError:
            pass
    return value


def lasting_id(identity: object) -> str | None:
    """Only an id long enough to be random holds across sessions; some providers count from call_1."""
    return name_of(identity) if isinstance(identity, str) and len(identity) >= 28 else None


def path_of(value: Any) -> str | None:
    """A recorded path, unless no file could have it."""
    is_usable = isinstance(value, str) and "\0" not in value and value == value.encode(errors="replace").decode()
    return value if is_usable and value else None
