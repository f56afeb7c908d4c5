"""A real PostgreSQL server of the tests' own, on a socket in a scratch folder."""

import os
import shutil
import subprocess
import tempfile
import time
from itertools import count
from pathlib import Path
from urllib.parse import quote

USER, PASSWORD = "team", "fake-otter/p@ss:42"
# Nothing here outlives a test, and a killed server still replays what it had written.
_SETTINGS = "fsync=off full_page_writes=off autovacuum=off jit=off listen_addresses="
_EMPTY_ALL = """
DO $$ DECLARE name text; BEGIN
  FOR name IN SELECT quote_ident(tablename) FROM pg_tables
    WHERE schemaname = 'waypost' AND tablename <> 'alembic_version'
  LOOP EXECUTE 'DELETE FROM waypost.' || name; END LOOP;
  PERFORM setval(oid, 1, false) FROM pg_class WHERE relkind = 'S';
END $$"""


def programs():
    """The folder with `initdb`: on the PATH, or where Debian keeps it."""
    found = [
        shutil.which("initdb"),
        *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))[::-1],
    ]
    return next((Path(path).resolve().parent for path in found if path), None)


class Pooler:
    """A real PgBouncer in front of a server, on a socket in that one's folder."""

    def __init__(self, server, mode):
        self.folder = server.folder / f"pooler-{mode}"
        self.folder.mkdir()
        settings = {
            "unix_socket_dir": self.folder,
            "listen_port": 5432,
            "auth_type": "plain",
            "auth_file": self.folder / "users",
            "pool_mode": mode,
            "server_round_robin": 1,  # so that nothing can count on its last session
            "server_reset_query_always": 1,
        }
        lines = ["[databases]", f"* = host={server.folder}", "[pgbouncer]"]
        lines += [f"{name} = {value}" for name, value in settings.items()]
        (self.folder / "pooler.ini").write_text("\n".join(lines) + "\n")
        (self.folder / "users").write_text(f'"{USER}" "{PASSWORD}"\n')
        if server.owner:
            shutil.chown(self.folder, **server.owner)
        command = [pooler_program(), self.folder / "pooler.ini"]
        self._process = subprocess.Popen(command, stderr=subprocess.DEVNULL, **server.owner)
        while not (self.folder / ".s.PGSQL.5432").exists():
            assert self._process.poll() is None, "PgBouncer did not start"
            time.sleep(0.01)

    def url(self, database):
        return _url(self.folder, database)

    def close(self):
        self._process.kill()
        self._process.wait()


def pooler_program():
    return shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")


def _url(folder, database):
    """With the password pasted in as it is, as people do."""
    return f"postgresql://{USER}:{PASSWORD}@{quote(str(folder), safe='')}/{database}"


class Server:
    def __init__(self):
        self._programs = programs()
        self.folder = Path(tempfile.mkdtemp(prefix="waypost-pg-"))
        self._names = (f"store_{n}" for n in count())
        # PostgreSQL refuses to run as root.
        self.owner = {"user": "nobody"} if os.geteuid() == 0 else {}
        (self.folder / "password").write_text(PASSWORD)
        if self.owner:
            shutil.chown(self.folder, **self.owner)
        login = ["--username", USER, "--pwfile", "password", "--auth", "password"]
        self._run("initdb", "--no-sync", "--encoding", "UTF8", "--locale", "C", *login, "data")
        self.start()

    def start(self):
        options = " ".join(f"-c {each}" for each in _SETTINGS.split()) + f" -k {self.folder}"
        self._run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", options)

    def crash(self):
        self._run("pg_ctl", "stop", "-D", "data", "-m", "immediate")

    def remove(self):
        self.crash()
        shutil.rmtree(self.folder)

    def url(self, database):
        return _url(self.folder, database)

    def connect(self, database="postgres", **more):
        import psycopg

        place = {"host": str(self.folder), "dbname": database, **more}
        return psycopg.connect(user=USER, password=PASSWORD, autocommit=True, **place)

    def create(self, options=""):
        """The name of a new database with nothing in it."""
        with self.connect() as connection:
            connection.execute(f"CREATE DATABASE {(name := next(self._names))} {options}")
        return name

    def empty(self, database):
        """Makes a migrated database as new, which is far quicker than making another."""
        with self.connect(database) as connection:
            connection.execute(_EMPTY_ALL)

    def _run(self, program, *arguments):
        command = [self._programs / program, *arguments]
        bare = {"PATH": os.defpath}
        done = subprocess.run(command, cwd=self.folder, env=bare, capture_output=True, **self.owner)
        assert done.returncode == 0, done.stderr.decode()
