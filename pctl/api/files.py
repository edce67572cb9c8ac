"""Write a file for the user."""

from pathlib import Path

from pctl.errors import PctlError


def write_text(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # The name of a data file need not be valid Unicode.
        path.write_bytes(text.encode(errors="backslashreplace"))
    except OSError as error:
        raise PctlError(f"Cannot write {path}: {error.strerror}.") from None
