"""The one hash behind project keys, image ids, tombstones and every other key made from content."""

from _blake2 import blake2b  # hashlib's own BLAKE2, without loading OpenSSL, which costs a hook 4 ms


def hash_of(content: str | bytes) -> str:
    data = content.encode("utf-8", "surrogatepass") if isinstance(content, str) else content
    return blake2b(data, digest_size=12).hexdigest()
