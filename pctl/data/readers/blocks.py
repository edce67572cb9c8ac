"""A text file as blocks of whole lines in UTF-8, whatever its size and compression."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}
BLOCK_BYTES = 32 << 20


def blocks(path: Path, encoding: str) -> Iterator[bytes]:
    """Each block ends where a line does, and not inside quotes."""
    raw = pa.input_stream(pa.OSFile(bytes(path)), COMPRESSIONS.get(path.suffix.lower()))
    with pa.transcoding_input_stream(raw, encoding, "utf-8") as stream:
        block = stream.read(BLOCK_BYTES).removeprefix(b"\xef\xbb\xbf")
        while more := stream.read(BLOCK_BYTES):
            end = _last_line_end(block)
            if end:
                yield block[:end]
            block = block[end:] + more
        yield block


def _last_line_end(block: bytes) -> int:
    newline = b"\n" if b"\n" in block else b"\r"
    last = end = block.rfind(newline) + 1
    quotes = block.count(b'"', 0, end) if b'"' in block else 0
    for _ in range(1000):
        if quotes % 2 == 0:
            return end
        start = block.rfind(newline, 0, end - 1) + 1
        quotes, end = quotes - block.count(b'"', start, end), start
    return last  # The odd quote is a stray one, such as an inch mark.
