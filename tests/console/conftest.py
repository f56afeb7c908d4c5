import logging

import pytest


@pytest.fixture(autouse=True)
def nothing_is_swallowed(caplog):
    """The console turns a bug into a message, which a test must not mistake for success."""
    yield
    records = caplog.get_records("call")
    assert not [r for r in records if r.name.startswith("waypost") and r.levelno >= logging.ERROR]


@pytest.fixture
def claims(wp):
    """Four candidates that pass their gates, b1 to b4 and in that order."""
    written = [
        "Invoices are rounded to whole cents.",
        "The search index lives in Redis.",
        "Thumbnails are made by a queue worker.",
        "Prices include sales tax.",
    ]
    for claim in written:
        wp.beliefs.write(claim, promote=False)
    return written
