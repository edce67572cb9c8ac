"""A text file as blocks of whole lines in UTF-8, whatever its size and compression."""

import codecs
import io
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa

COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}
BLOCK_BYTES = 16 << 20
_MOST_QUOTED_LINES = 1000
"""A quote that stays open for longer is a stray one, such as an inch mark."""


def blocks(path: Path, encoding: str) -> Iterator[bytes]:
    """Each block ends where a line does, and not inside quotes."""
    raw = pa.input_stream(pa.OSFile(bytes(path)), COMPRESSIONS.get(path.suffix.lower()))
    with io.BufferedReader(pa.transcoding_input_stream(raw, encoding, "utf-8")) as stream:
        while start := stream.read(BLOCK_BYTES):
            parts, quotes = [start], _count_quotes(start)
            for line in islice(stream, _MOST_QUOTED_LINES):
                parts.append(line)
                quotes += _count_quotes(line)
                if quotes % 2 == 0:
                    break
            yield b"".join(parts).removeprefix(codecs.BOM_UTF8)


def _count_quotes(text: bytes) -> int:
    # bytes.count takes several times as long.
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord('"'))) if b'"' in text else 0
