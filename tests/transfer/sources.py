"""Builders of what other tools keep."""

import io
import sqlite3
from contextlib import closing


def exported(wp, **options):
    stream = io.BytesIO()
    wp.transfer.export(stream, **options)
    return stream.getvalue()


def csm_database(path, **tables):
    """Each table has just the columns that its rows name."""
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute("PRAGMA journal_mode = WAL")
        for table, rows in tables.items():
            columns = list(dict.fromkeys(name for row in rows for name in row))
            listed = ", ".join(f'"{name}"' for name in columns)
            db.execute(f"CREATE TABLE IF NOT EXISTS {table} ({listed})")
            insert = f"INSERT INTO {table} ({listed}) VALUES ({', '.join('?' * len(columns))})"
            db.executemany(insert, [[row.get(name) for name in columns] for row in rows])
    return path


def csm_memory(number, content, **columns):
    common = {"id": number, "memory_type": "lesson", "created_at": "2031-03-01 08:00:00"}
    return common | {"content": content} | columns


def csm_event(name, kind, summary, **columns):
    common = {"event_id": name, "session_id": "ses_1", "occurred_at": "2031-03-01 09:00:00"}
    return common | {"event_type": kind, "summary": summary} | columns


def memory_folder(folder, **files):
    (folder := folder / "memory").mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / f"{name}.md").write_bytes(text.encode())
    return folder
