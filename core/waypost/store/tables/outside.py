"""What has left the store. Like evidence, it is a record of the past: no rebuild takes it back."""

from sqlmodel import Field

from waypost.store.columns import Row, big

_GIVEN = {"autoincrement": False}


class OutletRow(Row, table=True):
    """How far an outside store, or the chat model, has been sent the event stream."""

    __tablename__ = "outlet"

    project_id: int = big(primary_key=True, sa_column_kwargs=_GIVEN)
    name: str = Field(primary_key=True)
    mark: int = big()
    batch_end: int = big()
    batch_key: str = ""
    """These two are set before a batch is first sent, so that each retry is the same batch."""
    failures: int = 0
    passed_over: int = 0
    last_error: str = ""


class ReviewRow(Row, table=True):
    """How much of one session a model has read."""

    __tablename__ = "review"

    session_id: int = big(primary_key=True, sa_column_kwargs=_GIVEN)
    through: int = big()
    watched: bool = Field(default=False, index=True)
    """It grew while `distill.auto` was on, and the model has yet to read that."""
