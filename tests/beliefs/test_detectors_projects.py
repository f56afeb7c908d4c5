"""Whole projects in several toolchains, with their noise: the queue must hold just the lessons."""

import pytest

from tests.support import edited, ran, replied, said, session
from waypost import Kind


def changed(path, *lines):
    return edited(path) | {"output": "\n".join(lines)}


PYTEST_GREEN = ran("uv run pytest -q 2>&1 | tail -3", "48 passed in 2.10s")
PYTHON = (
    (
        said("the invoice export is broken for EUR, can u take a look"),
        ran("rg -n 'EUR' billing/", "", 1),
        ran("python -m pytest tests/test_export.py", "/usr/bin/python: No module named pytest", 1),
        ran("uv run pytest tests/test_export.py", "FAILED tests/test_export.py::test_eur - x", 1),
        edited("billing/export.py"),
        ran("uv run pytest -x | tail", "E   NameError: name 'Decimal' is not defined\n1 failed"),
        edited("billing/export.py"),
        PYTEST_GREEN,
        said("nice. btw we never use floats for money"),
    ),
    (
        said("add a due_date column to invoices"),
        edited("billing/models.py"),
        ran(
            "uv run pytest 2>&1 | tail -5",
            "E   sqlalchemy.exc.OperationalError: no such table: invoice\n3 failed in 2s",
        ),
        ran("uv run alembic upgrade head", "INFO  Running upgrade"),
        PYTEST_GREEN,
        ran("uv run ruff check .", "All checks passed!"),
        said("ok commit and push"),
    ),
)
CARGO_GREEN = ran("cargo test", "test result: ok. 31 passed; 0 failed")
RUST = (
    (
        said("make the cache evict by size"),
        edited("src/cache.rs"),
        ran("cargo build", "error[E0382]: borrow of moved value: `key`", 101),
        edited("src/cache.rs"),
        ran("cargo build || true", "error: set `DATABASE_URL` to use query macros online"
            "\nerror: could not compile `till` (lib) due to 1 previous error"),
        ran("SQLX_OFFLINE=true cargo build", "Finished `dev` profile"),
        ran("cargo test", "test cache::expires ... FAILED\ntest result: FAILED. 30 passed", 101),
        ran("cargo test cache::expires", "test result: ok. 1 passed; 0 failed"),
        said("no dont use unwrap in library code"),
    ),
    (
        said("why is the build red?"),
        edited("src/store.rs"),
        ran("cargo build", "error[E0382]: borrow of moved value: `key`", 101),
        said("never mind, leave it. just run the tests"),
        CARGO_GREEN,
    ),
)  # fmt: skip
JVM = (
    (
        said("upgrade the order service to the new client"),
        ran("./mvnw test", "[ERROR] Fatal error compiling: invalid target release: 21", 1),
        ran("ls /usr/lib/jvm", "java-17 java-21"),
        ran("JAVA_HOME=/usr/lib/jvm/java-21 ./mvnw test", "[INFO] BUILD SUCCESS"),
        replied("The problem is that Hibernate ignores `@Column` on getters with field access."),
        edited("src/main/java/shop/Order.java"),
        ran("JAVA_HOME=/usr/lib/jvm/java-21 ./mvnw test", "[INFO] BUILD SUCCESS"),
        changed("src/main/java/shop/Basket.java", "+class Basket {"),
        replied("The bug is that Basket does not round the total to whole cents."),
        edited("src/main/java/shop/Basket.java"),
        ran("JAVA_HOME=/usr/lib/jvm/java-21 ./mvnw test", "[INFO] BUILD SUCCESS"),
        said("shouldn't you use constructor injection instead of field annotations?"),
    ),
)
CPP = (
    (
        said("segfault in the parser on empty input, pls fix"),
        ran("cmake --build build", "Error: could not load cache", 1),
        ran("cmake -B build", "-- Build files have been written"),
        ran("cmake --build build", "[100%] Built target parser"),
        ran("git pull"),
        ran("cmake --build build", "a.cc:1:9: fatal error: fmt.h: No such file or directory", 2),
        ran("git submodule update --init"),
        ran("cmake --build build", "[100%] Built target parser"),
        edited("src/parser.cpp", "src/parser.h"),
        ran("g++ -o /tmp/t /tmp/t.cpp"),
        ran("ctest --test-dir build", "100% tests passed"),
        said("no raw pointers please"),
    ),
)  # fmt: skip
PUSH_TIMES_OUT = ran(
    "git push", "ssh: connect to host github.com port 22: Operation timed out", 128
)
DOCKER = (
    (
        said("get the api image building again"),
        ran("docker build .", "Error: pg_config executable not found.", 1),
        changed("Dockerfile", "+RUN apt-get install -y libpq-dev"),
        ran("docker build .", "naming to docker.io/library/api done"),
        changed("compose.yaml", "+  ports: [5432"),
        ran("docker compose up -d", "yaml: line 9: did not find expected ',' or ']'", 1),
        changed("compose.yaml", "-  ports: [5432", "+  ports: [5432]"),
        ran("docker compose up -d", "Started"),
        PUSH_TIMES_OUT,
    ),
    (
        said("add an index on orders.customer_id"),
        ran(
            "make migrate", 'psql: error: connection to server at "localhost", port 5432 failed', 2
        ),
        ran("docker compose up -d db", "Started"),
        ran("make migrate", "CREATE INDEX"),
        replied("It failed because Postgres cannot build an index concurrently in a transaction."),
        edited("migrations/007_index.sql"),
        ran("git commit -am 'Index the orders'"),
        said("good. and remember, never edit a migration that's been applied"),
        PUSH_TIMES_OUT,
    ),
)
LESSONS = {
    "python": (
        PYTHON,
        "We never use floats for money.",
        "run `uv run pytest` instead",
        "run `uv run alembic upgrade head` first",
        "Run the tests with `uv run pytest`.",
        "Lint the code with `uv run ruff check .`.",
    ),
    "rust": (
        RUST,
        "run `SQLX_OFFLINE=true cargo build` instead",
        '`cargo test` is flaky: "cache::expires" can fail',
        "Do not use unwrap in library code.",
        "Run the tests with `cargo test`.",
        "Build the project with `SQLX_OFFLINE=true cargo build`.",
    ),
    "jvm": (
        JVM,
        "run `JAVA_HOME=/usr/lib/jvm/java-21 ./mvnw test` instead",
        "Hibernate ignores `@Column` on getters with field access.",
        "Use constructor injection instead of field annotations.",
        "Run the tests with `JAVA_HOME=/usr/lib/jvm/java-21 ./mvnw test`.",
    ),
    "c++": (
        CPP,
        "run `cmake -B build` first",
        "run `git submodule update --init` first",
        "Avoid raw pointers.",
        "Build the project with `cmake --build build`.",
        "Run the tests with `ctest --test-dir build`.",
    ),
    "docker": (
        DOCKER,
        "put `RUN apt-get install -y libpq-dev` in `Dockerfile`",
        "run `docker compose up -d db` first",
        "Postgres cannot build an index concurrently in a transaction.",
        "Never edit a migration that's been applied.",
        "Build the project with `docker build .`.",
    ),
}


def queue(wp, *sessions, apart=1, start=0):
    for n, steps in enumerate(sessions, start):
        wp.record(session(f"s{n}", *steps, day=n * apart))
    return [belief.claim for belief in wp.beliefs.list()]


@pytest.mark.parametrize("project", LESSONS)
def test_the_queue_holds_a_projects_lessons_and_nothing_else(wp, project):
    sessions, *lessons = LESSONS[project]
    claims = queue(wp, *sessions)
    found = [next((lesson for lesson in lessons if lesson in claim), claim) for claim in claims]
    assert sorted(found) == sorted(lessons)


def test_the_projects_own_task_hides_the_tool_behind_it_until_it_is_rejected(wp):
    assert queue(wp, (ran("go test ./...", "ok"), ran("make test", "ok"))) == [
        "Run the tests with `make test`."
    ]
    wp.beliefs.reject(wp.beliefs.list()[0].ref)
    assert queue(wp) == ["Run the tests with `go test ./...`."]


def test_each_toolchain_keeps_its_command_and_a_replaced_one_goes(wp):
    old, new = (ran("flake8"), ran("cargo clippy")), (ran("ruff check"), ran("cargo clippy"))
    assert sorted(queue(wp, old, old, new, apart=60)) == [
        "Lint the code with `cargo clippy`.",
        "Lint the code with `ruff check`.",
    ]


def test_a_run_whose_end_was_cut_off_proves_nothing(wp):
    failure = ran("pytest", "E   ModuleNotFoundError: No module named 'yaml'", 2)
    assert queue(wp, (failure, ran("uv sync"), ran("pytest | head -2", "collected 9 items"))) == []


def test_an_install_that_failed_behind_a_pipe_is_a_failure(wp):
    hidden = ran("npm ci 2>&1 | tail -3", "npm error code ERESOLVE\nnpm error could not resolve")
    (claim,) = queue(wp, (hidden, ran("npm ci --legacy-peer-deps")))
    assert claim.endswith("run `npm ci --legacy-peer-deps` instead.")


def test_adding_a_dependency_that_the_agent_just_began_to_use_is_no_fix(wp):
    failure = ran("pytest", "E   ModuleNotFoundError: No module named 'httpx'", 2)
    queue(wp, (changed("api.py", "+import httpx"), failure, ran("uv add httpx"), ran("pytest")))
    assert [belief.kind for belief in wp.beliefs.list()] == [Kind.COMMAND]


def test_files_change_together_only_while_they_seldom_change_apart(wp):
    both = (edited("proto/order.proto"), edited("web/src/order.ts"), edited("tests/test_a.py"))
    assert queue(wp, both, both) == []
    (claim,) = queue(wp, both, start=2)
    assert claim.startswith("`proto/order.proto` and `web/src/order.ts` change together")
    assert queue(wp, both[1:], both[1:], start=3) == []


def test_tests_that_the_agent_keeps_finding_broken_already_are_a_pitfall(wp):
    first = replied("The failures in the `ledger_sync` tests are pre-existing.")
    second = replied('Only the flaky "ledger_sync" suite is red, as on main.')
    (claim,) = queue(wp, (first,), (second,))
    assert claim.startswith("The `ledger_sync` tests can fail whatever the change")


def test_a_reason_why_something_must_stay_is_a_fact_after_a_passing_check(wp):
    reason = "The `fsync` call is necessary because the NFS mount reorders writes."
    assert queue(wp, (edited("src/wal.rs"), replied(reason))) == []
    assert reason in queue(wp, (edited("src/wal.rs"), CARGO_GREEN, replied(reason)), start=1)


@pytest.mark.parametrize(("answer", "found"), [("yep that worked", 1), ("still the same", 0)])
def test_the_user_can_bear_a_cause_out_or_deny_it(wp, answer, found):
    cause = "nginx strips headers with underscores by default."
    steps = (replied(f"The problem is that {cause}"), edited("nginx.conf"), said(answer))
    claims = queue(wp, (*steps, ran("git commit -am 'Pass headers on'")))
    assert [claim.lower() for claim in claims] == [cause] * found


def test_a_service_that_gave_up_behind_a_pipe_has_failed(wp):
    line = "docker compose up -d 2>&1 | tail -2"
    down = ran(line, "Cannot connect to the Docker daemon. Is the docker daemon running?")
    (claim,) = queue(wp, (down, ran("colima start"), ran(line, "Started")))
    assert claim.endswith("run `colima start` first.")


def test_slips_and_rejected_pushes_are_no_lessons_however_often_they_recur(wp):
    slip = ran("go vet ./...", './a.go:3:2: "os" imported and not used', 1)
    rejected = ran("git push", "error: failed to push some refs to 'origin'", 1)
    steps = (edited("a.go"), slip, edited("a.go"), ran("go vet ./..."), rejected)
    assert queue(wp, steps, steps, steps) == ["Lint the code with `go vet ./...`."]


def test_sessions_are_counted_beyond_those_that_a_candidate_remembers(wp):
    wp.record(event for n in range(130) for event in session(f"s{n}", CARGO_GREEN, day=n))
    assert [belief.sessions for belief in wp.beliefs.list()] == [130]
