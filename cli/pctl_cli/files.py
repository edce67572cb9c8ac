"""Write files without replacing what a user has edited."""

from collections.abc import Mapping
from pathlib import Path

from pctl.api.files import write_text
from pctl.errors import PctlError


def write_unless_edited(texts: Mapping[Path, str], hint: str) -> None:
    """Write files that users go on to edit. If one exists with other content, write none."""
    for path, text in texts.items():
        if path.is_file() and path.read_bytes() != text.encode():
            raise PctlError(f"{path} exists with other content, and was left as it is.", hint=hint)
    for path, text in texts.items():
        write_text(path, text)
