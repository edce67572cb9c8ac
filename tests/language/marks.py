"""Bad text with «» around the part that its error must underline."""

from collections.abc import Callable

import pytest

from pctl.errors import PctlError


def message_for(marked: str, read: Callable[[str], object]) -> str:
    with pytest.raises(PctlError) as caught:
        read(marked.replace("«", "").replace("»", ""))
    span = caught.value.span
    assert (span.start, span.stop) == (marked.index("«"), marked.index("»") - 1)
    return str(caught.value)
