import json
import sqlite3
from contextlib import closing
from dataclasses import fields, replace

import numpy as np
import pandas as pd
import pytest

from pctl.causes.findings import Relation
from pctl.errors import PctlError
from pctl.store.schema import COLUMNS
from pctl.store.stored_run import StoredRun, list_runs, load_run
from tests.store.sample import HOSTILE, sample_run


@pytest.fixture
def db(tmp_path):
    return tmp_path / "odd name?#%20.db"


@pytest.fixture(params=["memory", "file"])
def run(request, db):
    return sample_run() if request.param == "memory" else load_run(db, sample_run().save(db).id)


def rows_of(table, **given):
    return pd.DataFrame(given).reindex(columns=list(COLUMNS[table]))


def test_a_run_comes_back_as_it_was_saved(db):
    before = sample_run()
    before.save(db)
    after = load_run(db)
    assert after.id == 1
    for field in fields(StoredRun)[1:]:
        assert getattr(after, field.name) == getattr(before, field.name)
    for table in ("relations", "propositions", "checks", "lag_weights", "explanations"):
        pd.testing.assert_frame_equal(getattr(after, table)(), getattr(before, table)())


def test_relations_hold_every_field_with_plain_values(run):
    relations = run.relations()
    assert list(relations) == ["id", *(field.name for field in fields(Relation))]
    first, second = relations.itertuples()
    assert (first.window_end, second.window_end) == (5, None)
    assert second.explained_by == ["a", HOSTILE]
    assert first.prima_facie is True
    assert np.isnan(first.local_fdr)


def test_traces_come_back_bit_for_bit(db):
    before = sample_run().traces()
    sample_run().save(db)
    after = load_run(db).traces()
    for name in (
        "entities",
        "starts",
        "stops",
        "first_steps",
        "folds",
        "folded",
        "reach",
        "is_log",
    ):
        assert np.array_equal(getattr(after.axis, name), getattr(before.axis, name))
    assert list(after.propositions) == list(before.propositions)
    for name, old in before.propositions.items():
        new = after.propositions[name]
        assert vars(new) | {"planes": None} == vars(old) | {"planes": None}
        assert np.array_equal(new.planes.value, old.planes.value)
        assert np.array_equal(new.planes.known, old.planes.known)


def test_any_sqlite_client_can_read_the_tables(db):
    replace(sample_run(), learned={"edges": [float("-inf"), 2.0]}).save(db)
    with closing(sqlite3.connect(db)) as connection:
        query = "SELECT json_extract(explained_by, '$[1]'), local_fdr FROM relations WHERE id = 1"
        assert connection.execute(query).fetchone() == (HOSTILE, None)
        (learned,) = connection.execute("SELECT json(learned) FROM runs").fetchone()
        assert json.loads(learned) == {"edges": [None, 2.0]}
        assert connection.execute("PRAGMA foreign_key_check").fetchall() == []


def test_new_explanations_replace_only_those_of_the_same_event(run):
    run.save_explanations(
        rows_of("explanations", effect="e", time=[1, 1, 2], rank=[1, 2, 1], cause=list("abc"))
    )
    run.save_explanations(rows_of("explanations", effect="e", time=[1], rank=[1], cause=["d"]))
    assert run.explanations()[["time", "cause"]].to_numpy().tolist() == [[2, "c"], [1, "d"]]


def test_new_crosschecks_replace_only_those_of_the_same_relation_and_method(run):
    run.save_crosschecks(rows_of("crosschecks", relation=[0, 1], method="a", outcome="agrees"))
    run.save_crosschecks(rows_of("crosschecks", relation=0, method=["a", "b"], outcome="disagrees"))
    assert run.opinions() == {(1, "agrees"): ["a"], (0, "disagrees"): ["a", "b"]}


def test_runs_are_numbered_and_the_latest_is_the_default(db):
    sample_run().save(db)
    sample_run(()).save(db)
    assert load_run(db, 1).save(db).id == 3
    assert [(run["id"], run["findings"]) for run in list_runs(db)] == [(1, 1), (2, 0), (3, 1)]
    assert load_run(db).id == 3
    with pytest.raises(PctlError, match="no run 4"):
        load_run(db, 4)


def test_a_run_is_not_confused_with_one_in_a_file_that_replaced_its_own(db):
    old = sample_run().save(db)
    db.unlink()
    replace(sample_run(), data_hash="other").save(db)
    with pytest.raises(PctlError, match="no longer holds"):
        old.relations()
