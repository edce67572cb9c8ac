"""Numbers, truth values and empty cells as people write them."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

EMPTY = ("", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A", "<NA>", "NaT", "\\N")
"""Spellings of an empty cell in any column."""
NO_NUMBER = frozenset(
    {spelling.lower() for spelling in EMPTY}
    | {"none", "nil", "missing", "n.a.", "-", "--", "---", "–", "—", "?", ".", "-nan"}
    | {"inf", "-inf", "+inf", "infinity", "-infinity", "∞", "-∞"}
    | {"#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!", "#nv"}
)
"""Spellings, in lower case, of an empty cell among numbers or times."""
TRUE = ("true", "yes", "on", "t", "y", "wahr", "vrai", "ja", "oui")
FALSE = ("false", "no", "off", "f", "n", "falsch", "faux", "nein", "non")

UNIT = (
    r"%|‰|°[cf]?|deg ?[cf]|[kmμ]?g|[kcmμ]?m|[mμ]?s|min|h|[km]?wh?|[km]?v|ma|[hkm]?pa|m?bar|psi|rpm"
    r"|k?hz|[kmg]b|db|pp[mb]|m?l|lbs?|mph|bpm|mmhg|[$€£¥]|usd|eur|[a-zμ]+/[a-z]+[23]?"
)
_PARTS = rf"^(?P<sign>[-+]?)(?P<money>[$€£¥]?) ?(?P<digits>.*?[\d.]) ?(?P<unit>{UNIT})?$"


def _pattern(decimal: str) -> str:
    mark, group = (r"\.", ",") if decimal == "." else (",", r"\.")
    whole = rf"(\d+|[1-9]\d{{0,2}}([{group} '’]\d{{3}})+)"
    return rf"^[-+]?({whole}({mark}\d*)?|{mark}\d+)(e[-+]?\d+)?$"


WRITTEN_WITH = {mark: re.compile(_pattern(mark), re.IGNORECASE) for mark in ".,"}


@dataclass(frozen=True)
class Reading:
    """What each of some texts says as a number."""

    values: NDArray[np.float64]
    junk: NDArray[np.bool_]
    """Neither a number nor a spelling of an empty cell."""
    ambiguous: NDArray[np.bool_]
    """Like 1,234 where nothing shows whether the comma is a decimal mark."""


def is_in(texts: pa.Array, words: tuple[str, ...] | frozenset[str]) -> NDArray[np.bool_]:
    return np.asarray(pc.is_in(texts, pa.array(list(words), texts.type)))


def matches(texts: pa.Array, pattern: str) -> NDArray[np.bool_]:
    return np.asarray(pc.match_substring_regex(texts, pattern).fill_null(False))


def tidy(texts: pa.Array) -> pa.Array:
    """Without padding, and with one spelling for each accent and space."""
    if not pc.all(pc.string_is_ascii(texts)).as_py():
        texts = pc.replace_substring_regex(_normalized(texts, "NFC"), r"\p{Zs}", " ")
    return pc.utf8_trim(texts, " \t\r\n\0")


def read_numbers(texts: pa.Array, decimal: str | None, forced: bool) -> Reading:
    """Read tidy texts. Unless `decimal` is forced, the texts' own evidence comes first."""
    texts = pc.utf8_lower(_normalized(texts, "NFKC"))
    empty, true, false = (is_in(texts, words) for words in (NO_NUMBER, TRUE, FALSE))
    digits = _bare(texts)
    fits = {mark: matches(digits, pattern.pattern) for mark, pattern in WRITTEN_WITH.items()}
    lead = int(fits["."].sum()) - int(fits[","].sum())
    if lead and not forced:
        decimal = "." if lead > 0 else ","
    mark = decimal or "."
    plain = pc.replace_substring_regex(pc.filter(digits, fits[mark]), rf"[^-\de{mark}]", "")
    values = np.full(len(texts), np.nan)
    values[fits[mark]] = np.asarray(pc.replace_substring(plain, ",", ".").cast(pa.float64()))
    # Among amounts, "n" or "off" is a remark and not a zero.
    if np.isin(values[fits[mark]], (0, 1)).all():
        values[true], values[false] = 1, 0
    ambiguous = fits[mark] & matches(digits, "[.,]") & (decimal is None)
    return Reading(values, np.isnan(values) & ~empty, ambiguous)


def _normalized(texts: pa.Array, form: Literal["NFC", "NFKC"]) -> pa.Array:
    if pc.all(pc.string_is_ascii(texts)).as_py() is not False:
        return texts
    # Arrow's own utf8_normalize only decomposes.
    return pa.array([unicodedata.normalize(form, t) for t in texts.to_pylist()], texts.type)


def _bare(texts: pa.Array) -> pa.Array:
    """Put the sign first, and take off the unit if it is the column's commonest."""
    texts = pc.replace_substring(texts, "−", "-")
    texts = pc.replace_substring_regex(texts, r"^\((.*\d.*)\)$|^(.*\d)-$", r"-\1\2")
    parts = pc.extract_regex(texts, _PARTS)
    nothing = pa.scalar("", texts.type)
    units = pc.binary_join_element_wise(parts.field("money"), parts.field("unit"), nothing)
    counts = pc.value_counts(pc.filter(units, pc.not_equal(units, "")))
    if not len(counts):
        return texts
    commonest = counts.field("values")[int(np.argmax(counts.field("counts")))]
    digits = pc.binary_join_element_wise(parts.field("sign"), parts.field("digits"), nothing)
    return pc.if_else(pc.equal(units, commonest), digits, texts)
