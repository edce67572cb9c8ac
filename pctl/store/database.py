"""Open a database file for one read or one transaction, and refuse a file that is not ours."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlite_utils import Database

from pctl.errors import PctlError
from pctl.store.schema import APPLICATION_ID, VERSION, migrations

SECONDS_TO_WAIT = 120.0
"""How long to wait for another process's transaction."""


@contextmanager
def reading(path: Path) -> Iterator[Database]:
    """The database as it is at one moment. No file is created."""
    if not path.exists():
        raise _no_runs(f"There is no database {path}.")
    with _connected(path, "rw") as db:
        db.execute("BEGIN")
        if _version(db, path) == 0:
            raise _no_runs(f"{path} holds no runs.")
        yield db


@contextmanager
def writing(path: Path) -> Iterator[Database]:
    """One transaction, which also creates or migrates the tables: all of it is kept, or none."""
    is_new = not path.exists()
    try:
        with _connected(path, "rwc") as db:
            # Taking the lock first makes a second writer wait, where it would otherwise fail.
            db.execute("BEGIN IMMEDIATE")
            try:
                if _version(db, path) < VERSION:
                    migrations.apply(db)
                yield db
                db.commit()
            except sqlite3.OperationalError:
                # After a failed write, SQLite gives the disk space back only at the next read.
                db.execute("PRAGMA user_version")
                raise
    except BaseException:
        if is_new and path.exists() and path.stat().st_size == 0:
            path.unlink()
        raise


def check_writable(path: Path) -> None:
    """Refuse a path that `writing` would refuse, before any long work is done for it."""
    if path.exists():
        with _connected(path, "rw") as db:
            db.execute("BEGIN")
            _version(db, path)
    elif not path.parent.is_dir():
        raise PctlError(f"Cannot create {path}: there is no folder {path.parent}.")
    if not all(os.access(each, os.W_OK) for each in (path, path.parent) if each.exists()):
        raise PctlError(f"You may not write to {path}.", hint="Name another file with --db.")


@contextmanager
def _connected(path: Path, mode: str) -> Iterator[Database]:
    # Readers open for writing too: only then can SQLite undo what a killed writer left.
    address = f"{path.absolute().as_uri()}?mode={mode}"
    try:
        with closing(sqlite3.connect(address, uri=True, timeout=SECONDS_TO_WAIT)) as connection:
            yield Database(connection, execute_plugins=False)
    except sqlite3.DatabaseError as error:
        raise _explained(error, path) from error


def _version(db: Database, path: Path) -> int:
    """The schema version, or 0 for an empty file."""
    (application,) = db.execute("PRAGMA application_id").fetchone()
    (version,) = db.execute("PRAGMA user_version").fetchone()
    if application != APPLICATION_ID:
        tables = db.execute("SELECT 1 FROM sqlite_master").fetchone()
        # SQLite takes a file of one byte for an empty database.
        if application or version or tables or path.stat().st_size == 1:
            raise _foreign(path)
    elif version > VERSION:
        raise PctlError(
            f"{path} was written by a newer pctl (schema {version}; this one reads {VERSION}).",
            hint="Upgrade pctl, or name another file with --db.",
        )
    return int(version)


def _explained(error: sqlite3.DatabaseError, path: Path) -> PctlError:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code == sqlite3.SQLITE_NOTADB:
        return _foreign(path)
    hints = {
        sqlite3.SQLITE_FULL: "Nothing stored was lost. Free some space, or choose another --db.",
        sqlite3.SQLITE_IOERR: "Nothing stored was lost. Check that the disk has room.",
        sqlite3.SQLITE_BUSY: "Another program is using it. Try again when that has finished.",
    }
    hint = hints.get(code, "Name another file with --db.")
    return PctlError(f"Cannot use the database {path}: {error}.", hint=hint)


def _foreign(path: Path) -> PctlError:
    return PctlError(
        f"{path} is not a pctl database, and was left as it is.",
        hint="Name another file with --db.",
    )


def _no_runs(message: str) -> PctlError:
    return PctlError(
        message, hint="Make a run with pctl discover or pctl run, or name a database with --db."
    )
