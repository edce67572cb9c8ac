"""How much memory there is, and arrays that move to disk when they would take too much of it."""

import os
import shutil
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pctl.errors import PctlError

GIB = 1 << 30


@cache
def total_memory() -> int:
    """The bytes of this machine or container. Windows does not say, and is taken to have 16 GiB."""
    if not hasattr(os, "sysconf"):
        return 16 * GIB
    physical = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    container = Path("/sys/fs/cgroup/memory.max")
    limit = container.read_text().strip() if container.exists() else ""
    return min(physical, int(limit)) if limit.isdigit() else physical


class Spool:
    """Hands out arrays: in memory up to an eighth of it, then mapped from temporary files."""

    def __init__(self) -> None:
        self._budget = total_memory() // 8
        # Arrays share large files, because every mapping holds a file descriptor.
        self._free: NDArray[np.uint8] = np.empty(0, np.uint8)

    def empty(self, size: int, dtype: DTypeLike) -> NDArray[Any]:
        length = size * np.dtype(dtype).itemsize
        if self._fits(length):
            return np.empty(size, dtype)
        if length > len(self._free):
            self._free = _mapped(max(length, GIB // 4))
        array, self._free = self._free[:length], self._free[-(-length // 64) * 64 :]
        return array.view(dtype)

    def keep(self, array: NDArray[Any]) -> NDArray[Any]:
        """The array itself while there is room for it, and otherwise a copy on disk."""
        if isinstance(array, np.memmap) or self._fits(array.nbytes):
            return array
        kept = self.empty(len(array), array.dtype)
        kept[:] = array
        return kept

    def _fits(self, length: int) -> bool:
        if length > self._budget:
            return False
        self._budget -= length
        return True


def _mapped(length: int) -> NDArray[np.uint8]:
    folder = tempfile.gettempdir()
    if shutil.disk_usage(folder).free < 2 * length:
        raise PctlError(
            f"The numeric columns do not fit in memory, and {folder} has no room for them.",
            hint="Set TMPDIR to a folder on a larger disk.",
        )
    with tempfile.TemporaryFile() as file:
        return np.memmap(file, np.uint8, "w+", shape=length)
