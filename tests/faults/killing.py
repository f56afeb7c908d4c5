"""Kills a process with SIGKILL at a chosen step of its work, and checks what is left.

A step is a statement, a commit, or a change to a file. A rehearsal lists a job's steps and gives
the state that it should end in. Each trial starts from a copy of the same files.
"""

import os
import shutil
import signal
import sys
import time
from dataclasses import dataclass

from sqlalchemy import Engine, event

from tests.faults.support import finish, fork, troubles
from tests.support import make_repo
from waypost.store.database import WRITE_OPTION

STATEMENT = "statement"
_FILE_CHANGES = ("os.rename", "os.remove", "os.mkdir", "os.rmdir")


@dataclass(frozen=True)
class Kill:
    was_killed: bool
    """False if the job was over before the signal came."""
    acknowledged: int


class Range:
    """Where one job is killed again and again. `folder` holds its repository and WAYPOST_HOME."""

    def __init__(self, job_type, folder, server=None):
        self._folder, self._saved = folder, folder.with_name(f"{folder.name}-saved")
        self._server, self._database = server, server and server.create()
        os.environ["WAYPOST_HOME"] = str(folder / "waypost")
        if server:
            os.environ["WAYPOST_DB"] = server.url(self._database)
        self.job = job_type(make_repo(folder / "shop"))
        shutil.copytree(folder, self._saved)
        self._template = server and server.create(f"TEMPLATE {self._database}")
        # Once here, so that each child finds every module imported and every statement compiled.
        self.job.work(lambda _write: None)
        self._expected = self.job.state()
        self._reset()
        self.steps = finish(*fork(self._rehearse)).splitlines()

    @property
    def lasting_steps(self):
        """Between two of these, nothing on the disk changes for good."""
        return [number for number, step in enumerate(self.steps) if step != STATEMENT]

    def kill_at(self, step, delay=0.0):
        """Just before a step, or `delay` seconds after it began, which may be inside SQLite."""
        self._reset()
        child, pipe = fork(lambda pipe: self._work_until(step, delay, pipe))
        acknowledged = []
        with pipe:
            for line in pipe:
                if line != "now\n":
                    acknowledged.append(line.rstrip("\n"))
                    continue
                time.sleep(delay)
                os.kill(child, signal.SIGKILL)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert code in (0, -signal.SIGKILL), "\n".join(acknowledged)

        assert troubles(self.job.repo) == []
        self.job.check(acknowledged)
        self.job.work(lambda _write: None)
        assert self.job.state() == self._expected
        assert troubles(self.job.repo) == []
        return Kill(code != 0, len(acknowledged))

    def _rehearse(self, pipe):
        _on_each_step(lambda step: pipe.write(f"{step}\n"))
        self.job.work(lambda _write: None)

    def _work_until(self, last, delay, pipe):
        numbers = iter(range(sys.maxsize))

        def count(_step):
            if next(numbers) == last:
                pipe.write("now\n")
                if not delay:
                    signal.pause()

        _on_each_step(count)
        self.job.work(lambda write: pipe.write(f"{write}\n"))

    def _reset(self):
        shutil.rmtree(self._folder)
        shutil.copytree(self._saved, self._folder)
        if self._server:
            with self._server.connect() as connection:
                connection.execute(f"DROP DATABASE {self._database} WITH (FORCE)")
                connection.execute(f"CREATE DATABASE {self._database} TEMPLATE {self._template}")


def _on_each_step(tell):
    def on_commit(connection):
        tell("commit" if connection.get_execution_options().get(WRITE_OPTION) else STATEMENT)

    def on_audit(name, arguments):
        is_new_file = name == "open" and arguments[2] & os.O_CREAT
        if (name in _FILE_CHANGES or is_new_file) and "__pycache__" not in str(arguments[0]):
            tell(STATEMENT if name == "os.mkdir" and os.path.isdir(arguments[0]) else name)

    event.listen(Engine, "before_cursor_execute", lambda *_: tell(STATEMENT))
    event.listen(Engine, "commit", on_commit)
    sys.addaudithook(on_audit)
