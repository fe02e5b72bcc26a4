"""Runs one request on a SQLite file. Requests and results are lines of JSON."""

from __future__ import annotations

import json
import math
import os
import sqlite3
import sys
from collections.abc import Iterator
from urllib.parse import quote

# Marks a database made from a sheet, whose first table is also called "data".
IMPORTED = 0x52454D4F


def emit(value: object) -> None:
    sys.stdout.write(json.dumps(value) + "\n")


def no_other_files(action: int, first: str | None, *_: object) -> int:
    # VACUUM INTO attaches its target too. These pragmas would lift the read-only mode or name a folder.
    loosens = action == sqlite3.SQLITE_PRAGMA and (first or "").lower() in (
        "query_only", "writable_schema", "temp_store_directory", "data_store_directory")
    return sqlite3.SQLITE_DENY if action == sqlite3.SQLITE_ATTACH or loosens else sqlite3.SQLITE_OK


def connect(path: str, mode: str) -> sqlite3.Connection:
    # On a read-only mount, a file in WAL mode opens only if it is said not to change.
    with open(path, "rb") as file:
        settled = mode == "ro" and file.read(19)[18:] == b"\x02" and not os.path.exists(path + "-wal")
    db = sqlite3.connect(f"file:{quote(path)}?mode={mode}&immutable={int(settled)}", uri=True, isolation_level=None)
    db.text_factory = lambda raw: raw.decode(errors="replace")
    db.execute("PRAGMA trusted_schema = OFF")
    if db.execute("PRAGMA application_id").fetchone()[0] == IMPORTED:
        tables = [row[0] for row in db.execute("SELECT name FROM sqlite_master ORDER BY rowid")]
        if tables and "data" not in map(str.lower, tables):
            db.execute(f"CREATE TEMP VIEW data AS SELECT * FROM main.{name(tables[0])}")
    db.execute(f"PRAGMA query_only = {int(mode == 'ro')}")
    db.set_authorizer(no_other_files)
    return db


def plain(value: object) -> object:
    if isinstance(value, bytes):
        return f"({len(value)} bytes)"
    if isinstance(value, float):
        # Fifteen digits, as SQLite itself prints: a sum of prices shows no binary noise.
        return float(f"{value:.15g}") if math.isfinite(value) else str(value)
    return value


def read(path: str, sql: str) -> None:
    cursor = connect(path, "ro").execute(sql)
    emit([column[0] for column in cursor.description or []])
    for row in cursor:
        emit([plain(value) for value in row])


def write(path: str, sql: str) -> None:
    db = connect(path, "rw")
    db.executescript(f"BEGIN IMMEDIATE;\n{sql}\n;")
    if db.in_transaction:
        db.execute("COMMIT")
    emit([db.total_changes])


def rows() -> Iterator[list[object]]:
    """Yields a table's rows, which come in batches and end with an empty one."""
    while batch := json.loads(sys.stdin.readline()):
        yield from batch


def name(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def load(path: str, _: str) -> None:
    db = sqlite3.connect(path)
    db.executescript(f"PRAGMA journal_mode = OFF; PRAGMA application_id = {IMPORTED}")
    while line := sys.stdin.readline():
        table, *columns = json.loads(line)
        db.execute(f"CREATE TABLE {name(table)} ({', '.join(map(name, columns))})")
        db.executemany(f"INSERT INTO {name(table)} VALUES ({', '.join('?' * len(columns))})", rows())
        db.commit()
        declare_types(db, table, columns)
    db.commit()


def declare_types(db: sqlite3.Connection, table: str, columns: list[str]) -> None:
    """Gives each column the type of what it holds, so that year = '2024' matches as people expect."""
    kinds = ", ".join(f"max(typeof({c}) = 'text'), max(typeof({c}) = 'real'), max(typeof({c}) = 'integer')" for c in map(name, columns))
    found = db.execute(f"SELECT {kinds} FROM {name(table)}").fetchone() if len(columns) <= 600 else ()
    declared = list(map(name, columns))
    for i in range(len(found) // 3):
        text, real, integer = found[3 * i : 3 * i + 3]
        declared[i] += "" if text and (real or integer) else " TEXT" if text else " REAL" if real else " INTEGER" if integer else ""
    db.execute("PRAGMA writable_schema = ON")
    db.execute("UPDATE sqlite_master SET sql = ? WHERE name = ?", (f"CREATE TABLE {name(table)} ({', '.join(declared)})", table))


def main() -> None:
    action, path, sql = json.loads(sys.stdin.readline())
    try:
        {"read": read, "write": write, "load": load}[action](path, sql)
    except (sqlite3.Error, sqlite3.Warning, OSError, OverflowError, ValueError) as error:
        sys.exit(str(error).replace(path, os.path.basename(path)))


main()
