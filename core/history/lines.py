"""JSON lines from a file or a pipe, within stated limits."""

import io
import json
import os
import re
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

from core.errors import LimitError, ThreadError

MAX_LINE_BYTES = 32 * 1024 * 1024
_MAX_EXPANSION, _ALWAYS_ALLOWED_BYTES = 200, 64 * 1024 * 1024
_COST_OF_A_LINE = 200  # in bytes, so that millions of empty lines reach the limit quickly too
_MAX_VALUES = 2_000_000  # each takes some 100 bytes in memory, and as few as two in the text
_USUAL_COMPRESSION = 5
_BUFFER_BYTES = 256 * 1024
_decoder = json.JSONDecoder(strict=False)


class UndecodableError(ThreadError):
    """A line is not UTF-8 or not JSON, as one that was cut short would be."""


class _Expanded(io.RawIOBase):
    """A decompressing stream that can only move forward, and refuses to grow without bound."""

    def __init__(self, stream: Any, compressed_bytes: int) -> None:
        self._stream = stream
        self._limit = self._left = max(_ALWAYS_ALLOWED_BYTES, compressed_bytes * _MAX_EXPANSION)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            count: int = self._stream.readinto(buffer)
        except Exception as error:  # zstandard, gzip and zlib each have their own
            raise ThreadError(f"cannot be decompressed ({error})") from None
        self._left -= count + _COST_OF_A_LINE * bytes(buffer[:count]).count(b"\n")
        if self._left < 0:
            raise LimitError(
                f"expands past the limit of {self._limit >> 20:,} MB for a file of its size; decompress it first"
            )
        return count

    def close(self) -> None:
        self._stream.close()
        super().close()


def is_compressed(path: str) -> bool:
    return path.lower().endswith((".zst", ".zstd", ".gz"))


def expected_bytes(path: str, size: int) -> int:
    """Roughly how much there is to read in a file of that size."""
    return size * (_USUAL_COMPRESSION if is_compressed(path) else 1)


def open_lines(path: str, *, only_its_start: bool = False) -> IO[bytes]:
    buffer = io.DEFAULT_BUFFER_SIZE if only_its_start else _BUFFER_BYTES
    if not is_compressed(path):
        return open(path, "rb", buffering=buffer)
    if path.lower().endswith(".gz"):
        import gzip

        stream: Any = gzip.open(path)  # noqa: SIM115
    else:
        import zstandard

        stream = zstandard.ZstdDecompressor().stream_reader(open(path, "rb"), read_across_frames=True)  # noqa: SIM115
    return io.BufferedReader(_Expanded(stream, os.path.getsize(path)), buffer)


def read_lines(stream: IO[bytes], limit: int = MAX_LINE_BYTES) -> Iterator[tuple[bytes | None, int, bool]]:
    """Each line (None if over the limit), its size, and whether a line break ended it."""
    while line := stream.readline(limit):
        size = len(line)
        if size < limit or line[-1] == 10:
            yield line, size, line[-1] == 10
            continue
        while (line := stream.readline(_BUFFER_BYTES * 4)) and (size := size + len(line)) and line[-1] != 10:
            pass
        yield None, size, bool(line)


def check_values(text: bytes) -> None:
    """Counts strings, brackets and commas before the JSON is decoded."""
    if len(text) > _MAX_VALUES and sum(map(text.count, b'",[{')) > _MAX_VALUES:
        tokens = re.finditer(rb'(?s)"(?:[^"\\]++|\\.)*+"?|[,\[{]', text)
        if next(islice(tokens, _MAX_VALUES, None), None):
            raise LimitError(f"over the limit of {_MAX_VALUES:,} JSON values")


def parse_line(line: bytes | None, limit: int = MAX_LINE_BYTES) -> list[dict[str, Any]]:
    """The objects on a line: usually one, two where a writer left out a line break."""
    if line is None:
        raise LimitError(f"longer than the limit of {limit >> 20} MB")
    check_values(line)
    try:
        text = line.decode().strip("\ufeff \t\r\n\0")
        records = []
        while text:
            record, end = _decoder.raw_decode(text)
            if not isinstance(record, dict):
                raise ThreadError("not a JSON object")
            records.append(record)
            text = text[end:].lstrip()
            if len(records) > 100:
                raise LimitError("holds more than 100 objects; put each on a line of its own")
    except (ValueError, RecursionError) as error:
        raise _explained(error) from None
    return records


def decode_document(data: bytes) -> object:
    check_values(data)
    try:
        return json.loads(data, strict=False)
    except (ValueError, RecursionError) as error:
        raise _explained(error, with_line=True) from None


def _explained(error: ValueError | RecursionError, *, with_line: bool = False) -> ThreadError:
    if isinstance(error, RecursionError):
        return LimitError("nested too deeply")
    if isinstance(error, UnicodeDecodeError):
        return UndecodableError("not UTF-8 text")
    cause = str(getattr(error, "msg", error))[:60].removesuffix(" at")
    place = f" in line {error.lineno}" if with_line and isinstance(error, json.JSONDecodeError) else ""
    return UndecodableError(f"not valid JSON ({cause}{place})")
