"""How each session fared. Derived."""

from datetime import datetime
from typing import Any

from sqlalchemy import Index

from waypost.store.columns import Row, big, json_object, moment


class ExperienceRow(Row, table=True):
    __tablename__ = "experience"
    __table_args__ = (Index("ix_experience_recent", "project_id", "last_at"),)

    session_id: int = big(primary_key=True, sa_column_kwargs={"autoincrement": False})
    project_id: int = big()
    last_at: datetime = moment()
    content: dict[str, Any] = json_object()
