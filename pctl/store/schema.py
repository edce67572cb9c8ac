"""The tables of a pctl database, and the migrations that build them.

A change to `COLUMNS` needs a new `VERSION`, and a migration that brings older files up to it.
"""

from typing import Any

from sqlite_utils import ANY, Database, Migrations

from pctl.explain.rows import EXPLANATION_COLUMNS, TIME_COLUMNS, WEIGHT_COLUMNS

APPLICATION_ID = int.from_bytes(b"pctl", "big")
VERSION = 1

COLUMNS: dict[str, dict[str, Any]] = {
    "runs": {
        "id": int,
        "created": str,
        "version": str,
        "rules": str,
        "sources": list,
        "data_hash": str,
        "hypotheses": int,
        "pairs": int,
        "effects": list,
        "forbidden": list,
        "held_fixed": list,
        "notes": list,
        "settings": dict,
        "learned": dict,
        "summary": dict,
        "clock": dict,
    },
    "propositions": {
        "name": str,
        "formula": str,
        "variables": list,
        "steps_true": int,
        "steps_known": int,
        "ahead": int,
        "bin_measure": str,
        "bin_index": int,
        "bin_count": int,
    },
    "relations": {
        "id": int,
        "cause": str,
        "effect": str,
        "cause_variables": list,
        "effect_variables": list,
        "window_start": int,
        "window_end": int,
        "support": int,
        "probability": float,
        "baseline": float,
        "prima_facie": bool,
        "epsilon": float,
        "local_fdr": float,
        "direct_effect": float,
        "low": float,
        "high": float,
        "p_value": float,
        "q_value": float,
        "verdict": str,
        "explained_by": list,
        "numeric": bool,
        "statement": str,
    },
    "lag_weights": WEIGHT_COLUMNS,
    "explanations": EXPLANATION_COLUMNS | dict.fromkeys(TIME_COLUMNS, ANY),
    "checks": {
        "formula": str,
        "probability": float,
        "holds": bool,
        "support": int,
        "low": float,
        "high": float,
        "failures": list,
        "note": str,
    },
    "crosschecks": {
        "relation": int,
        "cause": str,
        "effect": str,
        "window_start": int,
        "window_end": int,
        "method": str,
        "outcome": str,
        "statistic": float,
        "p_value": float,
        "q_value": float,
        "detail": str,
    },
    "traces": {"proposition": str, "value": bytes, "known": bytes},
    "axes": {
        "entities": list,
        "reach": int,
        "is_log": bool,
        "starts": bytes,
        "stops": bytes,
        "first_steps": bytes,
        "folds": bytes,
        "folded": bytes,
    },
}
"""The type of each column. All tables but `runs` also have the column `run`.

`list` and `dict` are stored as JSON text. `ANY` is a time, which is text or a number.
"""

migrations = Migrations("pctl")


@migrations()
def create_tables(db: Database) -> None:
    keys = {
        "propositions": ("run", "name"),
        "relations": ("run", "id"),
        "lag_weights": ("run", "relation"),
        "traces": ("run", "proposition"),
        "axes": "run",
    }
    for table, columns in COLUMNS.items():
        stored = {name: str if kind in (list, dict) else kind for name, kind in columns.items()}
        if table == "runs":
            db.create_table(table, stored, pk="id")
        else:
            db.create_table(
                table,
                {"run": int, **stored},
                pk=keys.get(table),
                foreign_keys=[("run", "runs", "id")],
                not_null=["run"],
            )
    db.table("explanations").create_index(["run", "effect", "entity", "time"])
    db.table("crosschecks").create_index(["run", "relation", "method"])
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    db.execute("PRAGMA user_version = 1")
