"""Should the player switch doors? Ask the game's Kripke structure, then simulated games.

    python examples/monty_hall.py [FOLDER]

With a folder, the games and the structure are also written there, to try the commands on.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import pctl

RULES = Path(__file__).parents[1] / "rules" / "monty_hall.pctl"
DOORS = {1, 2, 3}
LAST_STEP = 5
PROPOSITIONS = [
    *(
        f"{fact}Door{door}"
        for fact in ("CarBehind", "PlayerChooses", "HostOpens")
        for door in DOORS
    ),
    *("PlayerSwitches", "PlayerWins", "PlayerLoses"),
]


def moves(state, switching):
    """The states that can follow (step, car, door held, door opened, switched), with chances."""
    step, car, held, opened, _ = state
    if step == 0:
        return {(1, door, 0, 0, False): 1 / 3 for door in DOORS}
    if step == 1:
        return {(2, car, door, 0, False): 1 / 3 for door in DOORS}
    if step == 2:
        goats = DOORS - {car, held}
        return {(3, car, held, door, False): 1 / len(goats) for door in goats}
    if step == 3:
        (other,) = DOORS - {held, opened}
        return {(4, car, other, 0, True): switching, (4, car, held, 0, False): 1 - switching}
    return {(LAST_STEP, car, held, 0, False): 1}


def facts(state):
    step, car, held, opened, switched = state
    true = {f"CarBehindDoor{car}", f"PlayerChoosesDoor{held}", f"HostOpensDoor{opened}"}
    if switched:
        true.add("PlayerSwitches")
    if step == LAST_STEP:
        true.add("PlayerWins" if held == car else "PlayerLoses")
    return true


def structure(switching):
    """The game of a player who switches with this probability."""
    states, transitions = [(0, 0, 0, 0, False)], {}
    for source, state in enumerate(states):
        for following, chance in moves(state, switching).items():
            if following not in states:
                states.append(following)
            transitions[source, states.index(following)] = chance
    labels = {name: [name in facts(state) for state in states] for name in PROPOSITIONS}
    return pctl.Kripke(transitions, labels)


def play(model, games, seed=0):
    """Walk through the structure, and record the propositions at each step of each game."""
    rng = np.random.default_rng(seed)
    cumulative = model.transitions.toarray().cumsum(axis=1)
    states = np.zeros((games, LAST_STEP + 1), int)
    for step in range(LAST_STEP):
        states[:, step + 1] = (cumulative[states[:, step]] < rng.random((games, 1))).sum(axis=1)
    game, t = np.indices(states.shape).reshape(2, -1)
    columns = {name: model.labels[name][states.ravel()].astype(int) for name in PROPOSITIONS}
    return pd.DataFrame({"game": game, "t": t, **columns})


def main(folder=None):
    print("From the structure:")
    for player, switching in (("switches", 1), ("stays", 0)):
        exact = pctl.check("P=? [ F PlayerWins ]", model=structure(switching))
        print(f"  a player who {player} wins with probability {exact.probability:.12f}")

    games = play(structure(0.5), 10_000)
    print("From 10,000 games in which the player tosses a coin:")
    for row in pctl.run(RULES, games).checks().itertuples():
        print(f"  {row.formula}")
        print(f"    {row.probability:.3f} ({row.low:.3f} to {row.high:.3f}), holds: {row.holds}")

    if folder:
        Path(folder).mkdir(parents=True, exist_ok=True)
        games.to_csv(Path(folder, "games.csv"), index=False)
        pctl.write_model(structure(1), Path(folder, "switching.tra"))


if __name__ == "__main__":
    main(*sys.argv[1:2])
