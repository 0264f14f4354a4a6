"""The one digest behind project keys, image ids and content-based origins."""

from hashlib import sha256


def digest(content: str | bytes) -> str:
    return sha256(content.encode("utf-8", "surrogatepass") if isinstance(content, str) else content).hexdigest()[:24]
