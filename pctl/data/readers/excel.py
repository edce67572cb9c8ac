"""Spreadsheets. A sheet is read as the CSV that it would be saved as, title rows and all."""

import csv
import datetime
import io
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from pctl.data.chunk import Chunk
from pctl.data.readers.delimited import Delimited
from pctl.errors import PctlError, missing_extra


@dataclass(frozen=True)
class Sheet(Delimited):
    def __post_init__(self) -> None:
        object.__setattr__(self, "options", replace(self.options, delimiter=","))

    def chunks(self) -> Iterator[Chunk]:
        yield from super().chunks()
        with self._workbook() as book:
            if len(book.sheet_names) > 1 and self.options.sheet is None:
                note = f"Read the first sheet with data. --sheet picks from {book.sheet_names}."
                yield Chunk(0, {}, notes=[note])

    def locate(self, row: int) -> str:
        return super().locate(row).replace("line", "row")

    def _workbook(self) -> Any:
        try:
            from python_calamine import CalamineError, CalamineWorkbook
        except ImportError:
            raise missing_extra("Reading a spreadsheet", "excel") from None
        try:
            return CalamineWorkbook.from_path(self.path)
        except CalamineError as error:
            raise PctlError(f"Cannot open it as a spreadsheet: {error}") from None

    def _blocks(self) -> Iterator[bytes]:
        with self._workbook() as book:
            names, wanted = book.sheet_names, self.options.sheet
            if wanted is not None and wanted not in names:
                raise PctlError(f"There is no sheet {wanted!r}.", hint=f"The sheets are {names}.")
            sheets = (book.get_sheet_by_name(name) for name in ([wanted] if wanted else names))
            rows: Any = next((s.to_python(skip_empty_area=False) for s in sheets if s.height), [])
        text = io.StringIO()
        csv.writer(text).writerows([_written(cell) for cell in row] for row in rows)
        yield text.getvalue().encode()


def _written(cell: object) -> object:
    if isinstance(cell, float) and cell.is_integer():
        return int(cell)
    if isinstance(cell, datetime.timedelta):
        return cell.total_seconds()
    return cell
