"""Write a file for the user."""

from pathlib import Path

from pctl.errors import PctlError


def write_text(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
    except OSError as error:
        raise PctlError(f"Cannot write {path}: {error.strerror}.") from None
