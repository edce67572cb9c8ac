"""Read and write the explicit files of PRISM and Storm: transitions, labels and variables."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from pctl.errors import PctlError, did_you_mean
from pctl.logic.kripke.structure import Kripke, identifier, out_of_range, unbalanced

_ROW = np.dtype([("source", np.int64), ("target", np.int64), ("probability", np.float64)])
_DECIMAL = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"
_ROW_HINT = "Each row is: source state, target state, probability as a decimal."


@dataclass(frozen=True)
class _File:
    path: Path

    def lines(self) -> Iterator[tuple[int, str]]:
        """Numbered lines, but for blank ones and comments."""
        with self.path.open(encoding="utf-8-sig") as text:
            for number, line in enumerate(map(str.strip, text), 1):
                if line and (line[0] != "#" or line in ("#DECLARATION", "#END")):
                    yield number, line

    def error(self, line: int, message: str, hint: str | None = None) -> PctlError:
        return PctlError(f"{self.path}, line {line}: {message}", hint=hint)

    def error_in_row(self, row: int, message: str) -> PctlError:
        return self.error(next(islice(self.lines(), row + 1, None))[0], message)

    def state(self, line: int, word: str, size: int) -> int:
        if not re.fullmatch(r"-?[0-9]+", word):
            raise self.error(line, f"Expected a state number, not '{word}'.")
        if not 0 <= int(word) < size:
            raise self.error(line, f"The {out_of_range(int(word), size)}")
        return int(word)


def read_model(path: str | PathLike[str]) -> Kripke:
    """Read a `.tra` file, the `.lab` beside it, and PRISM's `.sta` if there is one."""
    tra = Path(path)
    if tra.suffix != ".tra":
        raise PctlError(
            f"{tra} is not a .tra file.",
            hint="PRISM writes one with: prism MODEL -exportmodel m.tra,lab,sta",
        )
    lab, sta = tra.with_suffix(".lab"), tra.with_suffix(".sta")
    try:
        matrix = _transitions(_File(tra))
        size = matrix.shape[0]
        labels = _labels(_File(lab), size)
        variables = _variables(_File(sta), size) if sta.exists() else {}
    except OSError as error:
        hint = "A structure is a .tra file and a .lab file of the same name."
        raise PctlError(f"Cannot read {error.filename}: {error.strerror}.", hint=hint) from error
    except UnicodeDecodeError as error:
        raise PctlError(f"{tra} or a file beside it is not UTF-8 text.") from error
    initial = labels.pop("init", []) or [0]
    return Kripke(matrix, labels, initial, variables)


def _transitions(file: _File) -> csr_array:
    first, header = next(file.lines(), (1, ""))
    counts = re.fullmatch(r"([0-9]+)\s+([0-9]+)", header)
    if not counts and header.lower() != "dtmc":
        raise file.error(
            first,
            "Expected `dtmc` (Storm), or the numbers of states and transitions (PRISM).",
            "Only discrete-time Markov chains can be read.",
        )
    rows = _rows(file, first)
    sources, targets, chances = rows["source"], rows["target"], rows["probability"]
    # Storm's header gives no size, but every state needs a row.
    size = int(counts[1]) if counts else min(int(sources.max()) + 1, len(rows))
    for states in (sources, targets):
        for row in np.flatnonzero((states < 0) | (states >= size))[:1]:
            message = f"The {out_of_range(states[row], size)}"
            raise file.error_in_row(row, message if counts else f"{message} Each needs a row.")
    for row in np.flatnonzero(~((chances >= 0) & (chances <= 1 + 1e-9)))[:1]:
        raise file.error_in_row(row, f"The probability {chances[row]:g} is not from 0 to 1.")
    if size > len(rows):
        raise file.error(first, f"{size} states need a row each, but there are {len(rows)} rows.")
    matrix = csr_array((chances, (sources, targets)), shape=(size, size))
    if fault := unbalanced(matrix):
        state, message = fault
        # Its first row, or for a state without any, the place where they belong.
        places = np.flatnonzero(sources == state if state in sources else sources > state)
        raise file.error_in_row(places[0] if len(places) else len(rows) - 1, message)
    if counts and int(counts[2]) != len(rows):
        raise file.error(first, f"The header promises {counts[2]} transitions, not {len(rows)}.")
    return matrix


def _rows(file: _File, header_line: int) -> NDArray[np.void]:
    if not list(islice(file.lines(), 1, 2)):
        raise file.error(header_line, "No transitions follow the header.", _ROW_HINT)
    try:
        # A fourth column holds PRISM's action names.
        return np.loadtxt(
            file.path, _ROW, skiprows=header_line, usecols=(0, 1, 2), ndmin=1, encoding="utf-8-sig"
        )
    except ValueError as error:
        shape = re.compile(r"([+-]?[0-9]{1,18}\s+){2}" + _DECIMAL + r"([\s#]|$)")
        rows = islice(file.lines(), 1, None)
        number, line = next((row for row in rows if not shape.match(row[1])), (header_line, error))
        raise file.error(number, f"Cannot read '{line}'.", _ROW_HINT) from error


def _labels(file: _File, size: int) -> dict[str, list[int]]:
    lines = file.lines()
    first, header = next(lines, (1, ""))
    names: dict[str, str] = {}
    if header == "#DECLARATION":
        for _, line in lines:
            if line == "#END":
                break
            names |= {name: name for name in line.split()}
        else:
            raise file.error(first, "#DECLARATION has no #END.")
    elif re.fullmatch(r'([0-9]+="[^"]*"\s*)+', header):
        names = dict(re.findall(r'([0-9]+)="([^"]*)"', header))
    else:
        raise file.error(first, 'Expected #DECLARATION (Storm), or 0="init" 1="goal" (PRISM).')
    labels: dict[str, list[int]] = {name: [] for name in names.values()}
    for number, line in lines:
        word, *keys = re.sub(r"^(\S+?)\s*:", r"\1 ", line).split()
        state = file.state(number, word, size)
        for key in keys:
            if key not in names:
                hint = did_you_mean(key, names) or f"Line {first} declares: {', '.join(names)}."
                raise file.error(number, f"The label {key} is not declared.", hint)
            labels[names[key]].append(state)
    return labels


def _variables(file: _File, size: int) -> dict[str, NDArray[np.float64] | NDArray[np.bool_]]:
    lines = file.lines()
    first, header = next(lines, (1, ""))
    if not re.fullmatch(r"\(\w+(,\w+)*\)", header):
        raise file.error(first, "Expected the names of the variables, as in (s,d).")
    names = header[1:-1].split(",")
    table, cells = np.full((size, len(names)), np.nan), [""]
    for number, line in lines:
        word, _, values = line.partition(":")
        state, cells = file.state(number, word, size), values.strip("() ").split(",")
        if len(cells) != len(names) or not all(
            re.fullmatch(f"{_DECIMAL}|true|false", c) for c in cells
        ):
            raise file.error(number, f"Expected a number or a boolean for each of {header}.")
        table[state] = [cell == "true" if cell.isalpha() else float(cell) for cell in cells]
    for absent in np.flatnonzero(np.isnan(table[:, 0]))[:1]:
        raise file.error(first, f"State {absent} has no row.")
    columns = zip(names, table.T, cells, strict=True)
    return {name: column == 1 if last.isalpha() else column for name, column, last in columns}


def write_model(model: Kripke, path: str | PathLike[str], *, storm: bool = False) -> list[Path]:
    """Write by suffix: `.tra` (PRISM's, or with `storm` Storm's), `.dot` or `.graphml`.

    Returns the files written. Labels are respelled where PRISM and Storm could not read them.
    """
    target = Path(path)
    if target.suffix == ".tra":
        texts = {target: _tra(model, storm), target.with_suffix(".lab"): _lab(model, storm)}
        if model.variables:
            texts[target.with_suffix(".sta")] = _sta(model)
    elif target.suffix == ".dot":
        texts = {target: _dot(model)}
    elif target.suffix == ".graphml":
        import networkx

        texts = {target: list(networkx.generate_graphml(model.graph()))}
    else:
        raise PctlError(f"Cannot write {target}.", hint="End its name in .tra, .dot or .graphml.")
    try:
        for file, lines in texts.items():
            file.write_text("\n".join([*lines, ""]), encoding="utf-8", newline="\n")
    except OSError as error:
        raise PctlError(f"Cannot write {error.filename}: {error.strerror}.") from error
    return list(texts)


def _edges(model: Kripke) -> Iterator[tuple[int, int, float]]:
    entries = model.transitions.tocoo()
    return zip(entries.row.tolist(), entries.col.tolist(), entries.data.tolist(), strict=True)


def _tra(model: Kripke, storm: bool) -> list[str]:
    header = "dtmc" if storm else f"{model.size} {model.transitions.nnz}"
    return [header, *(f"{source} {target} {chance!r}" for source, target, chance in _edges(model))]


def _lab(model: Kripke, storm: bool) -> list[str]:
    # PRISM expects these two first.
    labels = {"init": model.labels["init"], "deadlock": np.zeros(model.size, np.bool_)}
    labels |= model.labels
    names: dict[str, str] = {}
    for label in labels:
        if (other := names.setdefault(identifier(label), label)) != label:
            raise PctlError(
                f"The labels {other} and {label} would both be written as {identifier(label)}.",
                hint="Give one another name, for example with `let`.",
            )
    table = np.stack(list(labels.values()), axis=1)
    keys = np.array(list(names) if storm else [str(key) for key in range(len(names))])
    rows = [
        f"{state}{'' if storm else ':'} {' '.join(keys[table[state]])}"
        for state in np.flatnonzero(table.any(axis=1))
    ]
    if storm:
        return ["#DECLARATION", " ".join(names), "#END", *rows]
    return [" ".join(f'{key}="{name}"' for key, name in enumerate(names)), *rows]


def _sta(model: Kripke) -> list[str]:
    rows = zip(*(values.tolist() for values in model.variables.values()), strict=True)
    cells = (",".join(str(cell).lower().removesuffix(".0") for cell in row) for row in rows)
    header = ",".join(map(identifier, model.variables))
    return [f"({header})", *(f"{state}:({row})" for state, row in enumerate(cells))]


def _dot(model: Kripke) -> list[str]:
    def caption(state: int) -> str:
        parts = [str(state), *model.labels_at(state)]
        return "\\n".join(re.sub(r'(["\\])', r"\\\1", part) for part in parts)

    nodes = (f'  {state} [label="{caption(state)}"];' for state in range(model.size))
    edges = (f'  {source} -> {target} [label="{p:.3g}"];' for source, target, p in _edges(model))
    return ["digraph {", *nodes, *edges, "}"]
