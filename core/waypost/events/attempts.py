"""The same for every consumer: how an attempt is logged and traced, and how it backs off."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from waypost.redaction.redactor import Redactor
from waypost.store.tables.derived import ConsumerRow
from waypost.store.tables.outside import OutletRow
from waypost.text import one_line

PATIENCE = 10
"""After this many failures in a row, a consumer is tried only at every `BACKED_OFF`th request."""
BACKED_OFF = 3

logger = logging.getLogger("waypost.coordinator")


def takes_its_turn(state: ConsumerRow | OutletRow) -> bool:
    """Count one request against the back-off, and say whether it is to be tried."""
    state.passed_over = (state.passed_over + 1) % BACKED_OFF if state.failures >= PATIENCE else 0
    return state.passed_over == 0


def note_success(state: ConsumerRow | OutletRow) -> None:
    state.failures, state.passed_over, state.last_error = 0, 0, ""


def note_failure(state: ConsumerRow | OutletRow, cause: str) -> None:
    state.failures, state.last_error = state.failures + 1, cause


def cause_of(error: BaseException, redactor: Redactor) -> str:
    return one_line(redactor.text(f"{type(error).__name__}: {error}"), 300)


@contextmanager
def attempt(consumer: str, events: int, redactor: Redactor, key: str = "") -> Iterator[None]:
    """One log record and one span. Neither holds an event's text, nor a secret from an error."""
    facts: dict[str, str | int] = {"consumer": consumer, "events": events, "key": key}
    started = time.monotonic()
    with _span(facts) as fail:
        try:
            yield
        except BaseException as error:
            cause = cause_of(error, redactor)
            fail(cause)
            traceback = logger.isEnabledFor(logging.DEBUG)
            logger.warning("%s failed: %s", consumer, cause, exc_info=traceback, extra=facts)
            raise
    seconds = time.monotonic() - started
    logger.info("%s took %d events in %.3f s", consumer, events, seconds, extra=facts)


@contextmanager
def _span(facts: dict[str, str | int]) -> Iterator[Callable[[str], None]]:
    # A program that collects traces has imported this. No other should pay for the import.
    if "opentelemetry.trace" not in sys.modules:
        yield lambda _cause: None
        return
    from opentelemetry import trace

    with trace.get_tracer("waypost").start_as_current_span(
        "waypost.consume",
        attributes={f"waypost.{name}": value for name, value in facts.items()},
        record_exception=False,
        set_status_on_exception=False,
    ) as span:
        yield lambda cause: span.set_status(trace.StatusCode.ERROR, cause)
