"""Formulas on structures, against exact answers and against Storm."""

from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from pctl.api.checking import check
from pctl.errors import PctlError
from pctl.logic.kripke.structure import Kripke
from tests.check.chains import knuth_yao_die

DIE = knuth_yao_die()


@pytest.mark.parametrize(
    ("formula", "exact"),
    [
        *((f"P=? [ F done & face = {face} ]", "1/6") for face in range(1, 7)),
        ('P=? [ F "six" ]', "1/6"),
        ("P=? [ F<=3 done ]", "3/4"),
        ("P=? [ F<=2 done ]", "0"),
        ("P=? [ G<=4 !done ]", "1/4"),
        ("P=? [ G[3,inf] done ]", "3/4"),
        ("P=? [ !done U[5,5] done ]", "3/16"),
        ("P=? [ !done W<=3 six ]", "3/8"),
        ("P=? [ !done W[4,4] six ]", "1/4"),
        ("P=? [ !done U>=4 six ]", "1/24"),
        ("P=? [ !(F six) ]", "5/6"),
        ("P=? [ X P>0 [ F six ] ]", "1/2"),
        ("F face in {2, 4, 6}", "1/2"),
    ],
)
def test_the_knuth_yao_die(formula, exact):
    result = check(formula, model=DIE)
    assert result.probability == pytest.approx(float(Fraction(exact)), abs=1e-12)
    assert result.holds is None


@pytest.mark.parametrize(
    ("formula", "holds"),
    [
        ("P>=1 [ F done ]", True),
        ("P>=1 [ F<=5000 done ]", False),
        ("P>0 [ G<=5000 !done ]", True),
        ("P>0 [ G !done ]", False),
        ("P>=0.5 [ F face in {2, 4, 6} ]", True),
        ("P<=0.5 [ F face in {2, 4, 6} ]", True),
        ("P>0.5 [ F face in {2, 4, 6} ]", False),
        ("P<0.5 [ F face in {2, 4, 6} ]", False),
        ("P>=0.50000001 [ F face in {2, 4, 6} ]", False),
        ("init & !done", True),
    ],
)
def test_bounds_do_not_flip_on_rounding(formula, holds):
    assert check(formula, model=DIE).holds is holds


def test_a_sum_that_rounds_above_its_bound():
    model = Kripke({(0, 1): 0.1, (0, 2): 0.2, (0, 0): 0.7, (1, 1): 1, (2, 2): 1}, {"a": [1, 2]})
    assert check("P<=0.3 [ X a ]", model=model).holds
    assert not check("P>0.3 [ X a ]", model=model).holds


def test_leads_to_rests_on_the_worst_cause_in_reach():
    moves = {(0, 1): 0.99, (0, 2): 0.01, (1, 3): 0.9, (1, 4): 0.1, (2, 3): 0.6, (2, 4): 0.4}
    model = Kripke(moves | {(3, 3): 1, (4, 4): 1, (5, 4): 1}, {"c": [1, 2, 5], "e": [3]})
    result = check("c ~>[1,2]>=0.7 e", model=model)
    assert (result.probability, result.holds) == (pytest.approx(0.6), False)
    assert result.failures == ({"state": 2},)
    assert result.states.holds.tolist() == [False, True, False, True, True, False]
    assert check("c ~>[1,2]<=0.9 e", model=model).probability == pytest.approx(0.9)
    vacuous = check("false ~>[1,2]>=0.7 e", model=model)
    assert (vacuous.probability, vacuous.holds) == (None, True)


def test_a_bound_must_hold_in_every_initial_state():
    model = Kripke([[0.5, 0, 0.5], [0, 0.1, 0.9], [0, 0, 1]], {"a": [2]}, initial=[0, 1])
    result = check("P>=0.6 [ X a ]", model=model)
    assert (result.holds, result.low, result.high) == (False, 0.5, 0.9)


def test_rules_give_names_and_the_length_of_a_step():
    rules = "step 10s\nlet low = face < 3\nlet likely = P>=0.5 [ F done & low ]"
    assert check("P=? [ F<=30s done & likely ]", model=DIE, rules=rules).probability == 0.25


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ('P=? [ F "don" ]', "(?s)no label don.*Did you mean done"),
        ("P=? [ F fase = 1 ]", "(?s)no variable fase.*Did you mean face"),
        ("P=? [ F G done ]", "true of a path"),
        ("P=? [ F once done ]", "single state"),
        ("P=? [ F diff(face) > 0 ]", "single state"),
        ("P=? [ F<=1h done ]", "length of a step"),
    ],
)
def test_formulas_that_a_structure_cannot_answer(formula, message):
    with pytest.raises(PctlError, match=message):
        check(formula, model=DIE)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[0.5, 0.4], [0, 1]], {}), "state 0 sum to 0.9"),
        (([[1.5, -0.5], [0, 1]], {}), "negative"),
        (([[1, 0]], {}), "square"),
        (({(0, 1): 1}, {}), "State 1 has no transitions"),
        (({("a", "b"): 1}, {}), "cannot be read"),
        (([[1]], {"a": [1]}), "state 1 is out of range"),
        (([[1]], {}, -1), "state -1 is out of range"),
    ],
)
def test_a_faulty_structure_is_refused(arguments, message):
    with pytest.raises(PctlError, match=message):
        Kripke(*arguments)


def random_chain(rng) -> Kripke:
    size = int(rng.integers(2, 40))
    matrix = np.zeros((size, size))
    for state in range(size):
        targets = np.clip(state + rng.integers(-4, 7, rng.integers(1, 4)), 0, size - 1)
        # Eighths add up exactly. Storm's P>=1 [ X a ] is false where a sum rounds below 1.
        np.add.at(matrix[state], rng.choice(targets, 8), 1 / 8)
    labels = {name: rng.random(size) < rng.uniform(0.1, 0.9) for name in "abc"}
    return Kripke(matrix, labels)


def random_state(rng, depth) -> tuple[str, str]:
    """A state formula in our spelling, and in the smaller language that Storm takes."""
    kind = rng.integers(7) if depth else 0
    if kind == 0:
        return (f'"{rng.choice(list("abc"))}"',) * 2
    (f, storm_f), (g, storm_g) = random_state(rng, depth - 1), random_state(rng, depth - 1)
    limit = float(rng.choice([0, 1, rng.random(), rng.random()]))
    relation = rng.choice([">=", "<"] if limit == 1 else [">", "<="])
    if kind == 1:
        return f"(!{f} | {g})", f"(!{storm_f} | {storm_g})"
    if kind == 2:
        return f"({f} => !{g})", f"!({storm_f} & {storm_g})"
    if kind == 3:
        bound, window = f"{relation}{limit}", f"[1,{rng.integers(1, 5)}]"
        broken = f"{storm_f} & !(P{bound} [ F{window} {storm_g} ])"
        return f"({f} ~>{window}{bound} {g})", f"(P<=0 [ F ({broken}) ])"
    path, storm_path, negated = random_path(rng, depth - 1)
    mirrored = relation.translate(str.maketrans("<>", "><")) + str(1 - limit)
    storm_bound = mirrored if negated else f"{relation}{limit}"
    return f"P{relation}{limit} [ {path} ]", f"(P{storm_bound} [ {storm_path} ])"


def random_path(rng, depth) -> tuple[str, str, bool]:
    """Also says whether Storm's formula is the negation of ours."""
    (f, storm_f), (g, storm_g) = random_state(rng, depth), random_state(rng, depth)
    start, width = rng.integers(1, 4), rng.choice([0, 1, 3, 14])
    window = rng.choice(["", "", f"<={width}", f"[{start},{start + width}]"])
    kind = rng.choice(list("XFGUUW"))
    if kind == "X":
        return f"X {f}", f"X {storm_f}", False
    if kind in "FG":
        return f"{kind}{window} {f}", f"F{window} {'!' * (kind == 'G')}({storm_f})", kind == "G"
    if kind == "U":
        if window.startswith("["):
            # Before the window opens, Storm lets g stand in for f. The next test covers ours.
            f, storm_f = f"({f} | {g})", f"({storm_f} | {storm_g})"
        return f"{f} U{window} {g}", f"{storm_f} U{window} {storm_g}", False
    window = window if window.startswith("<") else ""
    return f"{f} W{window} {g}", f"!({storm_g}) U{window} (!({storm_f}) & !({storm_g}))", True


@pytest.mark.parametrize("seed", range(40))
def test_random_nested_formulas_equal_storm_in_every_state(seed):
    storm = pytest.importorskip("tests.check.storm")
    rng = np.random.default_rng(seed)
    model = random_chain(rng)
    built = storm.storm_model(model)
    for depth in (0, 0, 0, 1, 1, 1, 2, 2):
        path, storm_path, negated = random_path(rng, depth)
        result = storm.storm_check(built, f"P=? [ {storm_path} ]")
        theirs = np.array([result.get_value(state) for state in range(model.size)])
        ours = check(f"P=? [ {path} ]", model=model).states.probability.to_numpy()
        assert ours == pytest.approx(1 - theirs if negated else theirs, abs=2e-6), path


@pytest.mark.parametrize("operator", "UW")
@pytest.mark.parametrize(("start", "end"), [(0, 0), (1, 1), (1, 3), (3, 4)])
def test_windows_equal_a_sum_over_all_paths(operator, start, end):
    matrix = np.random.default_rng(0).dirichlet(np.ones(4), 4)
    f, g = np.array([0, 1, 0, 1], bool), np.array([0, 0, 1, 1], bool)
    expected = np.zeros(4)
    for path in map(np.array, product(range(4), repeat=end + 1)):
        reached = any(g[path[i]] and f[path[:i]].all() for i in range(start, end + 1))
        if reached or (operator == "W" and f[path].all()):
            expected[path[0]] += matrix[path[:-1], path[1:]].prod()
    result = check(f"f {operator}[{start},{end}] g", model=Kripke(matrix, {"f": f, "g": g}))
    assert result.states.probability.to_numpy() == pytest.approx(expected, abs=1e-14)
