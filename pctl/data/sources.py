"""From what a user names to pieces, and the task that reads one piece."""

import codecs
import csv
import glob
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa

from pctl.data.cells import natural_order
from pctl.data.chunk import Chunk, Piece
from pctl.data.dataset import ReadOptions
from pctl.data.memory import Spool
from pctl.data.readers.blocks import COMPRESSIONS
from pctl.data.readers.delimited import Delimited
from pctl.data.readers.excel import Sheet
from pctl.data.readers.frames import Frame
from pctl.data.readers.records import Records
from pctl.errors import PctlError, did_you_mean

Item: TypeAlias = str | os.PathLike[str] | pd.DataFrame
Data: TypeAlias = Item | Sequence[Item]

_PARQUET = {".parquet", ".parq", ".pq"}
_SHEETS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_RECORDS = {".jsonl", ".ndjson", ".json"}
_FORMATS = (_PARQUET | _SHEETS | {".csv", ".tsv", ".jsonl", ".ndjson"}, {".txt", ".dat", ".json"})


@dataclass(frozen=True, eq=False)
class Input:
    """One file or DataFrame."""

    name: str
    path: Path | None
    pieces: list[Piece]

    @property
    def partition(self) -> dict[str, str]:
        """The columns that hive-style folders such as `site=north` give to all of its rows."""
        folders = reversed(self.path.parent.parts) if self.path else ()
        found = {}
        for folder in folders:
            key, equals, value = map(unquote, folder.partition("="))
            if not (key and equals):
                break
            found[key] = "" if value == "__HIVE_DEFAULT_PARTITION__" else value
        return found


def inputs_of(data: Data, options: ReadOptions) -> list[Input]:
    _check(options)
    items = data if isinstance(data, list | tuple) else [data]
    found: dict[object, Input] = {}
    for place, item in enumerate(items):
        if isinstance(item, pd.DataFrame | pd.Series):
            name = "the DataFrame" if len(items) == 1 else f"DataFrame {place}"
            frame = item.to_frame() if isinstance(item, pd.Series) else item
            found[place] = Input(name, None, [Frame(frame)])
        elif isinstance(item, str | os.PathLike):
            for path in _files(Path(item).expanduser()):
                whole = Path(os.path.abspath(path))
                with _reading(str(path)):
                    found[whole] = Input(str(path), whole, _pieces(whole, options))
        else:
            raise PctlError(
                f"Cannot read data of type {type(item).__name__}.",
                hint="Give a path, a pandas DataFrame, or a list of those.",
            )
    if not found:
        raise PctlError("No data was given.")
    return list(found.values())


def read_piece(task: tuple[str, Piece]) -> list[tuple[Chunk, bytes]]:
    """The compact chunks of a piece, each with its hash. This is what a worker runs."""
    name, piece = task
    spool = Spool()
    with _reading(name):
        return [(chunk.spooled(spool), chunk.digest()) for chunk in piece.chunks()]


def _check(options: ReadOptions) -> None:
    try:
        codecs.lookup(options.encoding)
    except LookupError:
        message = f"There is no encoding called {options.encoding!r}."
        raise PctlError(message, hint="Usual ones are utf-8, cp1252 and utf-16.") from None
    if options.decimal not in (None, ".", ","):
        raise PctlError(f"--decimal takes a point or a comma, not {options.decimal!r}.")
    delimiter = options.delimiter or ","
    if delimiter not in ("tab", "\\t", "space") and not re.fullmatch(r"[\t !#-~]", delimiter):
        raise PctlError(f"--delimiter takes one character, tab or space, not {delimiter!r}.")
    if options.timezone is not None:
        try:
            pd.Timestamp(0, tz=options.timezone)
        except (KeyError, ValueError, OSError):
            message = f"There is no time zone called {options.timezone!r}."
            raise PctlError(message, hint="Write it like Europe/Berlin, UTC or +02:00.") from None


def _files(path: Path) -> list[Path]:
    if path.is_dir():
        visible = [
            file
            for file in path.rglob("*")
            if not any(part.startswith((".", "_", "~$")) for part in file.relative_to(path).parts)
            and not file.name.endswith(".truth.csv")
            and file.is_file()
        ]
        # Beside tables, a .txt or .json file is more likely a description of them.
        for formats in _FORMATS:
            if files := [file for file in visible if _format(file) in formats]:
                return _in_order(files)
        raise PctlError(f"The folder {path} holds no CSV, Parquet, JSON Lines or Excel file.")
    if path.exists():
        return [path]
    if matched := _in_order(list(map(Path, glob.glob(str(path), recursive=True)))):
        return [file for match in matched for file in _files(match)]
    if glob.escape(str(path)) != str(path):
        raise PctlError(f"No file matches {path}.")
    beside = os.listdir(path.parent) if os.access(path.parent / ".", os.R_OK | os.X_OK) else []
    raise PctlError(f"There is no file {path}.", hint=did_you_mean(path.name, beside))


def _in_order(paths: list[Path]) -> list[Path]:
    return [paths[i] for i in natural_order(pa.array(map(bytes, paths), pa.large_binary()))]


def _format(path: Path) -> str:
    return (path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path).suffix.lower()


def _pieces(path: Path, options: ReadOptions) -> list[Piece]:
    if not path.is_file():
        raise PctlError("It is a pipe or a device.", hint="Save the data to a file first.")
    if _format(path) in _PARQUET:
        from pctl.data.readers.parquet import row_groups

        return list(row_groups(path))
    if _format(path) in {".zip", ".xz", ".7z", ".tar", ".tgz"}:
        raise PctlError("It is an archive.", hint="Unpack it. pctl reads .gz, .bz2 and .zst files.")
    if _format(path) in _SHEETS:
        return [Sheet(path, options)]
    return [Records(path, options) if _format(path) in _RECORDS else Delimited(path, options)]


@contextmanager
def _reading(name: str) -> Iterator[None]:
    """Whatever goes wrong becomes one message that names the file."""
    try:
        yield
    except PctlError as error:
        raise PctlError(f"{name}: {error.message}", hint=error.hint) from None
    except (UnicodeError, OSError, pa.ArrowException, csv.Error) as error:
        if isinstance(error, UnicodeError) or "UTF8" in str(error):
            raise PctlError(
                f"{name}: The file is not text in the expected encoding.",
                hint="Name its encoding: Windows programs write --encoding cp1252 or utf-16.",
            ) from None
        raise PctlError(f"{name}: Cannot read the file: {error}") from None
