"""What an expression can evaluate to, and how such values convert and compare."""

import numpy as np

from pctl.data import bits
from pctl.data.axis import Axis
from pctl.data.dataset import Category
from pctl.errors import PctlError, did_you_mean
from pctl.language import nodes as n
from pctl.language.printer import number, show
from pctl.logic.planes import Planes
from pctl.logic.sample import Floats

Value = Planes | Floats | Category | float | str
"""A formula, a number or a text at each position, or one number or text for all."""

_RELATIONS = {
    "==": np.equal, "!=": np.not_equal,
    "<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal,
}  # fmt: skip
_FLAG_WORDS = {"true": 1.0, "yes": 1.0, "1": 1.0, "false": 0.0, "no": 0.0, "0": 0.0}


def as_planes(value: Value, node: n.Node) -> Planes:
    if isinstance(value, Planes):
        return value
    text = show(node)
    if isinstance(value, Category):
        kind, example = "text", f"{text} == {show(n.Text(value.levels[0] if value.levels else ''))}"
    else:
        kind, example = "a number", f"{text} > mean({text})"
    hint = f"Compare it, as in {example}"
    if isinstance(node, n.Name):
        hint += f", or write bin {text} and use its bins: {show(n.Pattern(node.name + '.'))}"
    raise PctlError(f"{text} is {kind}, where true or false is needed.", node.span, hint)


def as_number(value: Value, node: n.Node, axis: Axis) -> Floats | float:
    """A formula counts as 1 or 0."""
    if isinstance(value, Planes):
        true, known = bits.unpack(value.value, axis.size), bits.unpack(value.known, axis.size)
        return np.where(known, true, np.nan)
    if isinstance(value, str):
        hint = f"Quotes make text. A column goes in backticks: `{value}`."
        raise PctlError(f"{show(node)} is text, where a number is needed.", node.span, hint)
    if isinstance(value, Category):
        levels = ", ".join(map(repr, value.levels[:4]))
        hint = f"It holds {levels}. Text compares with ==, != or in {{...}}."
        raise PctlError(f"{show(node)} is text, where a number is needed.", node.span, hint)
    return value


def as_array(value: Value, node: n.Node, axis: Axis) -> Floats:
    numbers = as_number(value, node, axis)
    if isinstance(numbers, np.ndarray):
        return numbers
    return np.where(bits.unpack(axis.inside, axis.size), numbers, np.nan)


def previous(value: Floats | Category, axis: Axis) -> Floats | Category:
    cells, unknown = (value.codes, -1) if isinstance(value, Category) else (value, np.nan)
    moved: np.ndarray = np.roll(cells, 1)
    moved[axis.starts] = moved[axis.stops[:-1]] = unknown
    return Category(moved, value.levels) if isinstance(value, Category) else moved


def known_where(unknown: np.ndarray, axis: Axis) -> bits.Words:
    """The steps at which a test on values is true or false. In a log, no value means false."""
    if axis.is_log:
        return axis.inside
    known = axis.inside & ~bits.pack(unknown)
    return axis.inside if np.array_equal(known, axis.inside) else known


def compare(node: n.Compare, left: Value, right: Value, axis: Axis) -> Planes:
    relation = _RELATIONS[node.operator]
    if node.operator in ("==", "!=") and Category in (type(left), type(right)):
        return _compare_text(node, left, right, axis)
    if isinstance(left, Planes) and isinstance(right, str):
        right = _flag_word(right, node.right)
    if isinstance(left, Planes) and isinstance(right, float) and not np.isnan(right):
        return _select(left, bool(relation(0, right)), bool(relation(1, right)))
    first, second = as_array(left, node.left, axis), as_number(right, node.right, axis)
    unknown = np.isnan(first)
    if isinstance(second, np.ndarray) or np.isnan(second):
        unknown |= np.isnan(second)
    true = relation(first, second)
    if node.operator == "!=":
        true &= ~unknown
    return Planes(bits.pack(true), known_where(unknown, axis))


def member(node: n.Member, value: Value, axis: Axis) -> Planes:
    if isinstance(value, Category):
        texts = {_level(item.value) for item in node.values}
        return _among(value, [level in texts for level in value.levels], axis)
    if isinstance(value, Planes):
        flags = [_flag_word(_level(item.value), item) for item in node.values]
        return _select(value, 0 in flags, 1 in flags)
    numbers = as_array(value, node.operand, axis)
    wanted = np.array([as_number(item.value, item, axis) for item in node.values])
    return Planes(bits.pack(np.isin(numbers, wanted)), known_where(np.isnan(numbers), axis))


def check_levels(column: n.Node, value: Value, constants: tuple[n.Node, ...]) -> None:
    """Refuse a text that a column never holds: a misspelling would be false without a word."""
    for constant in constants:
        if isinstance(value, Category) and isinstance(constant, n.Text | n.Number):
            text = _level(constant.value)
            if text not in value.levels:
                held = ", ".join(map(repr, value.levels[:12]))
                hint = did_you_mean(text, value.levels) or f"Its values include {held}."
                raise PctlError(f"{show(column)} is never {show(constant)}.", constant.span, hint)


def _level(value: float | str) -> str:
    return value if isinstance(value, str) else number(value)


def _flag_word(text: str, node: n.Node) -> float:
    if text.lower() not in _FLAG_WORDS:
        hint = "Use the column alone, or with ! in front."
        raise PctlError(f"A true-or-false column is never {show(node)}.", node.span, hint)
    return _FLAG_WORDS[text.lower()]


def _select(planes: Planes, if_false: bool, if_true: bool) -> Planes:
    if if_false == if_true:
        return Planes(planes.known if if_true else np.zeros_like(planes.known), planes.known)
    return planes if if_true else ~planes


def _among(column: Category, chosen: list[bool], axis: Axis) -> Planes:
    # The code of an unknown step is -1, which picks the extra False.
    true = np.array([*chosen, False])[column.codes]
    return Planes(bits.pack(true), known_where(column.codes < 0, axis))


def _compare_text(node: n.Compare, left: Value, right: Value, axis: Axis) -> Planes:
    column, other = (left, right) if isinstance(left, Category) else (right, left)
    assert isinstance(column, Category)
    equal = node.operator == "=="
    if isinstance(other, str | float):
        return _among(column, [(level == _level(other)) == equal for level in column.levels], axis)
    if not isinstance(other, Category):
        raise PctlError("This compares text with a number.", node.span, "Compare like with like.")
    index = {level: code for code, level in enumerate(column.levels)}
    recoded = np.array([*(index.get(level, -1) for level in other.levels), -1])[other.codes]
    unknown = (column.codes < 0) | (other.codes < 0)
    true = ((column.codes == recoded) == equal) & ~unknown
    return Planes(bits.pack(true), known_where(unknown, axis))
