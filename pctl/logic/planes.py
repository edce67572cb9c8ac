"""A formula's value at every position, in three-valued (Kleene) logic."""

from dataclasses import dataclass

from pctl.data.bits import Words


@dataclass(frozen=True, eq=False)
class Planes:
    """`value` is set where the formula is true, and `known` where it is true or false.

    `value` lies within `known`, and `known` within the axis's `inside`. Neither is ever changed
    in place: planes are shared.
    """

    value: Words
    known: Words

    @property
    def false(self) -> Words:
        return self.known & ~self.value

    def __invert__(self) -> "Planes":
        return Planes(self.false, self.known)

    def __and__(self, other: "Planes") -> "Planes":
        value = self.value & other.value
        return Planes(value, value | self.false | other.false)

    def __or__(self, other: "Planes") -> "Planes":
        value = self.value | other.value
        return Planes(value, value | (self.false & other.false))
