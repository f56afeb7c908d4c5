from tests.distill.conftest import chat  # noqa: F401
