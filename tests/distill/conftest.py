import pytest

from tests.distill.chat import serving


@pytest.fixture
def chat(wp):
    """The scripted model, named in the settings."""
    with serving() as served:
        wp.configure("distill.endpoint", served.url)
        wp.configure("distill.model", "small")
        yield served
