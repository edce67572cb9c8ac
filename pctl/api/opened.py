"""A stored run together with the way back to its data."""

import os
from typing import TYPE_CHECKING, Any

from pctl.errors import PctlError
from pctl.store.stored_run import StoredRun

if TYPE_CHECKING:
    from pctl.data.dataset import Dataset


class Opened:
    """What the methods of `Analysis` start from."""

    def __init__(self, stored: StoredRun, dataset: "Dataset | None" = None) -> None:
        self.stored = stored
        self._dataset = dataset

    def dataset(self, data: Any = None) -> "Dataset":
        """The run's own data, or other data read with the run's layout, step and options."""
        if data is not None:
            return self._read(data)
        if self._dataset is None:
            self._dataset = self._read_again()
        return self._dataset

    def _read(self, data: Any) -> "Dataset":
        # Commands that only query a run start without the parser and the readers.
        from pctl.api.reading import read_data
        from pctl.language.parser import parse_rules

        return read_data(parse_rules(self.stored.rules), data, self.stored.settings["reading"])

    def _read_again(self) -> "Dataset":
        hint = "Give the data explicitly, or run the analysis again."
        paths = [source["path"] for source in self.stored.sources]
        if None in paths:
            raise PctlError("This run was made from a DataFrame, which is not stored.", hint=hint)
        for path in paths:
            if not os.path.exists(path):
                raise PctlError(f"The data file of this run, {path}, is gone.", hint=hint)
        dataset = self._read(paths)
        for before, now in zip(self.stored.sources, dataset.sources, strict=True):
            if before["digest"] != now.digest:
                raise PctlError(f"{now.path} has changed since this run.", hint=hint)
        return dataset
