"""Finished replicates on disk, with the manifest that says what they were computed from."""

import json
import sqlite3
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from simulations.study import Cell, Record

_encode = json.JSONEncoder(check_circular=False).encode
_PLAIN_FIELDS = [name for name in Record.__slots__ if name != "basis"]


class RefusedError(Exception):
    """A run may not start or go on, for a reason that is no finding of any check."""


class StorageError(RefusedError):
    """Finished replicates could not be saved."""


class Journal:
    """An SQLite file: each write is atomic, and its lock keeps a second run out.

    The lock ends with the process, so a killed run leaves none behind.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._database = sqlite3.connect(path, timeout=0)
        try:
            self._database.executescript(
                "PRAGMA locking_mode=EXCLUSIVE; PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL;"
                "BEGIN EXCLUSIVE;"
                "CREATE TABLE IF NOT EXISTS manifest (name TEXT PRIMARY KEY, value TEXT);"
                "CREATE TABLE IF NOT EXISTS records (cell TEXT PRIMARY KEY, record TEXT);"
                "COMMIT;"
            )
        except sqlite3.DatabaseError as error:
            self.close()
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise RefusedError(f"Another run is writing to {path.parent}.") from None
            raise RefusedError(f"Cannot open {path}: {error}.") from None

    def manifest(self) -> dict[str, Any]:
        """The settings, versions and source hashes on record."""
        rows = self._database.execute("SELECT name, value FROM manifest")
        return {name: json.loads(value) for name, value in rows}

    def agree(self, fixed: Mapping[str, Any], free: Mapping[str, Any]) -> None:
        """Record a manifest, refusing if a `fixed` entry is on record with another value."""
        stored = self.manifest()
        differences = [
            _difference(name, stored[name], value)
            for name, value in json.loads(json.dumps(fixed)).items()
            if name in stored and stored[name] != value
        ]
        if differences:
            raise RefusedError("Cannot resume: " + "; ".join(differences) + ".")
        self._write("manifest", [(k, json.dumps(v)) for k, v in {**fixed, **free}.items()])

    def load(self) -> dict[Cell, Record]:
        """Every stored record, without its basis, which would fill the memory."""
        rows = self._database.execute("SELECT cell, record FROM records")
        return {
            Cell(*json.loads(cell)): Record(**json.loads(record) | {"basis": None})
            for cell, record in rows
        }

    def whole(self, cell: Cell) -> Record:
        """One stored record, with its basis."""
        query = "SELECT record FROM records WHERE cell = ?"
        return Record(**json.loads(*self._database.execute(query, [json.dumps(cell)]).fetchone()))

    def append(self, records: Mapping[Cell, Record]) -> None:
        """Store all of `records`, or none."""
        self._write("records", [(json.dumps(c), _as_json(r)) for c, r in records.items()])

    def close(self) -> None:
        """Release the lock."""
        self._database.close()

    def _write(self, table: str, rows: list[tuple[str, str]]) -> None:
        try:
            with self._database:
                self._database.executemany(f"INSERT OR REPLACE INTO {table} VALUES (?, ?)", rows)
        except sqlite3.OperationalError as error:
            raise StorageError(
                f"Cannot save replicates ({error}). Free space, then --resume."
            ) from None


def _as_json(record: Record) -> str:
    """Most fields are empty, and those are left to their defaults."""
    fields = {name: value for name in _PLAIN_FIELDS if (value := getattr(record, name))}
    return _encode(
        fields if record.basis is None else fields | {"basis": np.asarray(record.basis).tolist()}
    )


def _difference(name: str, old: Any, new: Any) -> str:
    if isinstance(old, dict) and isinstance(new, dict):
        changed = sorted(key for key in old | new if old.get(key) != new.get(key))
        return f"the {name} changed ({', '.join(changed)})"
    return f"the {name} was {old!r} and is now {new!r}"
