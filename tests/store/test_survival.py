"""What is stored outlives a kill, a full disk and other writers. Other files are not touched."""

import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from pctl.errors import PctlError
from pctl.store import database
from pctl.store.schema import VERSION
from pctl.store.stored_run import list_runs, load_run
from tests.store import sample
from tests.store.sample import large_run, sample_run

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")


@pytest.fixture
def db(tmp_path):
    return tmp_path / "pctl.db"


def sql(path: Path, statement: str) -> list:
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement).fetchall()


def writer(action: str, path: Path) -> subprocess.Popen:
    command = [sys.executable, sample.__file__, action, path]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


@contextmanager
def room_for(size: int):
    """Make the system refuse to grow any file past a size, as a full disk does."""
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@posix
def test_a_kill_in_mid_write_loses_only_that_run(db):
    sample_run().save(db)
    before = db.read_bytes()
    with writer("die", db) as process:
        assert process.wait() == -signal.SIGKILL
    assert db.stat().st_size > len(before), "the kill came before anything was written"
    assert len(load_run(db).relations()) == 2
    assert db.read_bytes() == before
    assert sample_run().save(db).id == 2


@posix
def test_a_kill_in_the_first_write_leaves_a_usable_file(db):
    with writer("die", db) as process:
        assert process.wait() == -signal.SIGKILL
    with pytest.raises(PctlError, match="no runs"):
        load_run(db)
    assert sample_run().save(db).id == 1


@posix
def test_a_full_disk_loses_nothing(db):
    sample_run().save(db)
    before, run = db.read_bytes(), large_run()
    with pytest.raises(PctlError, match="Nothing stored was lost"), room_for(len(before) + 50_000):
        run.save(db)
    assert [each["id"] for each in list_runs(db)] == [1]
    assert db.read_bytes() == before


@posix
def test_a_first_run_that_does_not_fit_leaves_no_file(db):
    run = large_run()
    with pytest.raises(PctlError, match="Nothing stored was lost"), room_for(200_000):
        run.save(db)
    assert list(db.parent.iterdir()) == []


def test_runs_at_once_are_all_stored_whole(db):
    processes = [writer("save", db) for _ in range(3)]
    assert [process.stdout.readline() for process in processes] == ["ready\n"] * 3
    for process in processes:
        print(file=process.stdin, flush=True)
    for process in processes:
        process.communicate()
        assert process.returncode == 0
    counts = sql(db, "SELECT run, count(*) FROM relations GROUP BY run")
    assert counts == [(run, 1000) for run in range(1, 16)]
    assert sql(db, "PRAGMA integrity_check") == [("ok",)]


def test_a_lock_that_is_never_released_gets_a_message(db, monkeypatch):
    sample_run().save(db)
    monkeypatch.setattr(database, "SECONDS_TO_WAIT", 0.01)
    with database.writing(db), pytest.raises(PctlError, match="Another program"):
        sample_run().save(db)


def newer(path):
    sample_run().save(path)
    sql(path, f"PRAGMA user_version = {VERSION + 1}")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: path.write_text("time,a\n" + "1,2\n" * 100), "not a pctl database"),
        (lambda path: path.write_text("x"), "not a pctl database"),
        (lambda path: sql(path, "CREATE TABLE runs (id)"), "not a pctl database"),
        (lambda path: sql(path, "PRAGMA application_id = 7"), "not a pctl database"),
        (newer, "newer pctl"),
    ],
)
@pytest.mark.parametrize("use", [load_run, database.check_writable, sample_run().save])
def test_a_file_that_is_not_ours_is_refused_and_untouched(db, make, message, use):
    make(db)
    before = db.read_bytes()
    with pytest.raises(PctlError, match=message):
        use(db)
    assert db.read_bytes() == before
    assert list(db.parent.iterdir()) == [db]


def test_a_damaged_database_gets_a_message(db):
    sample_run().save(db)
    db.write_bytes(db.read_bytes()[:5000])
    with pytest.raises(PctlError, match="Cannot use the database"):
        load_run(db)


@pytest.mark.parametrize("query", [load_run, list_runs])
def test_a_query_creates_no_file(db, query):
    with pytest.raises(PctlError, match="no database"):
        query(db)
    assert not db.exists()


@pytest.mark.parametrize("use", [database.check_writable, sample_run().save])
@pytest.mark.parametrize("name", [".", "absent/pctl.db"])
def test_a_path_that_cannot_be_a_file_gets_a_message(tmp_path, use, name):
    with pytest.raises(PctlError, match="Cannot"):
        use(tmp_path / name)
