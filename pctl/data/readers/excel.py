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
        name, others = self._choose()
        yield from Delimited.chunks(replace(self, options=replace(self.options, sheet=name)))
        if others:
            note = f"Read the sheet {name!r}. --sheet picks another: {', '.join(others)}."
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

    def _choose(self) -> tuple[str, list[str]]:
        """The sheet to read, and the others with data that were passed over."""
        with self._workbook() as book:
            names, wanted = book.sheet_names, self.options.sheet
            if wanted is not None and wanted not in names:
                raise PctlError(f"There is no sheet {wanted!r}.", hint=f"The sheets are {names}.")
            if wanted is not None or len(names) == 1:
                return wanted or names[0], []
            heights = {name: _sheet(book, name).height for name in names}
        # A cover, notes or a summary may come before the data.
        first = next(name for name in names if 4 * heights[name] >= max(heights.values()))
        return first, [name for name in names if heights[name] and name != first]

    def _blocks(self) -> Iterator[bytes]:
        with self._workbook() as book:
            rows = _sheet(book, self._choose()[0]).to_python(skip_empty_area=False)
        text, mark = io.StringIO(), self.options.decimal or "."
        csv.writer(text).writerows([_written(cell, mark) for cell in row] for row in rows)
        yield text.getvalue().encode()


def _sheet(book: Any, name: str) -> Any:
    return book.get_sheet_by_name(name, load_merged_cells=False)


def _written(cell: object, decimal: str) -> object:
    if isinstance(cell, datetime.timedelta):
        cell = cell.total_seconds()
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() else repr(cell).replace(".", decimal)
    return cell
