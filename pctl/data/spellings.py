"""Labels that are one word typed in two ways, such as "Register" and "register."."""

import unicodedata

import numpy as np

from pctl.data.cells import Texts, recode

_MOST_LABELS = 1000
_SLIP_SHARE = 0.2


def unify_spellings(texts: Texts) -> tuple[Texts, str | None]:
    """Read a rare spelling as the usual one, and say what was done with look-alikes."""
    if len(texts.levels) > _MOST_LABELS:
        return texts, None
    levels = texts.levels.to_pylist()
    keys = [_word(level) for level in levels]
    if len(set(keys)) == len(keys):
        return texts, None
    counts = np.bincount(texts.codes + 1, minlength=len(levels) + 1)[1:]
    targets, remarks = np.arange(len(levels)), []
    usual: dict[str, int] = {}
    for code in sorted(range(len(levels)), key=lambda code: (-counts[code], levels[code])):
        main = usual.setdefault(keys[code], code)
        if main == code:
            continue
        if counts[code] <= _SLIP_SHARE * counts[main]:
            targets[code] = main
            remarks.append(f"{levels[code]!r} was read as {levels[main]!r}")
        else:
            remarks.append(f"{levels[code]!r} and {levels[main]!r} are both common and stay apart")
    kept, new = np.unique(targets, return_inverse=True)
    more = f", and {len(remarks) - 3} more" if len(remarks) > 3 else ""
    unified = Texts(recode(texts.codes, new.astype(np.int32)), texts.levels.take(kept))
    return unified, ", ".join(remarks[:3]) + more


def _word(label: str) -> str:
    """What all spellings of a word share. In a code, such as x7 or mW, case may matter."""
    if len(label) < 3 or any(map(str.isdigit, label)):
        return label
    return " ".join(unicodedata.normalize("NFKC", label).casefold().rstrip(".").split())
