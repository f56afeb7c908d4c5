"""Recognises an event that a hook reported while redaction had other rules or patterns.

An event with no id is matched with its twin by its redacted words. If those came out differently
then, an import would store it a second time, or bring it back after it was forgotten.
"""

import re
from dataclasses import replace
from itertools import product

from sqlmodel import col, select

from waypost.events import blobs
from waypost.events.deduplicate import likeness_of
from waypost.events.model import Draft
from waypost.events.own_text import strip_own_text
from waypost.events.vocabulary import Channel
from waypost.redaction.redactor import MARKER
from waypost.store.bulk import chunks
from waypost.store.engine import Store
from waypost.store.tables.evidence import ArrivalRow, EventRow, SessionRow

_MOST_COMBINED = 5


class EarlierWordings:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._marked: dict[tuple[str, str], set[str]] = {}

    def likeness(self, draft: Draft, clean: Draft) -> bytes:
        """The one under which a transcript's event has arrived before, or else today's."""
        if clean.call_id:
            return likeness_of(clean)
        said, today = (
            _words(strip_own_text(draft.text), draft.command),
            _words(clean.text, clean.command),
        )
        stored = (words for words in self._marked_in(clean) if _behind(words, said) is not None)
        wordings = dict.fromkeys([today, *stored, *_less_redacted(today, said)])
        likenesses = [likeness_of(replace(clean, text=words, command="")) for words in wordings]
        if len(likenesses) == 1:
            return likenesses[0]
        query, among = select(ArrivalRow.likeness), col(ArrivalRow.likeness).in_
        with self._store.read() as db:
            known = {
                each for some in chunks(likenesses) for each in db.exec(query.where(among(some)))
            }
        return next(filter(known.__contains__, likenesses), likenesses[0])

    def _marked_in(self, draft: Draft) -> set[str]:
        """The words of the session's hook events that have a marker."""
        if (name := (draft.host, draft.session)) not in self._marked:
            text, command = col(EventRow.text), col(EventRow.command)
            query = (
                select(text, EventRow.whole_text, command)
                .join(SessionRow, col(SessionRow.id) == EventRow.session_id)
                .where(SessionRow.host == draft.host, SessionRow.name == draft.session)
                .where(EventRow.channel == Channel.HOOK)
                .where(
                    (text + command).contains("[redacted:") | col(EventRow.whole_text).is_not(None)
                )
            )
            with self._store.read() as db:
                rows = db.exec(query).all()
                self._marked[name] = {_words(blobs.fetch(db, key, a), b) for a, key, b in rows}
        return self._marked[name]


def _words(*texts: str) -> str:
    return "".join("".join(texts).split())


def _behind(redacted: str, said: str) -> list[str] | None:
    """What each marker stands for, if the rest is the same."""
    first, *pieces = re.split(MARKER, redacted)
    if not (pieces and said.startswith(first) and said.endswith(pieces[-1])):
        return None
    hidden, at = [], len(first)
    for index, piece in enumerate(pieces, 1):
        end = len(said) - len(piece) if index == len(pieces) else said.find(piece, at + 1)
        if end <= at:
            return None
        hidden.append(said[at:end])
        at = end + len(piece)
    return hidden


def _less_redacted(today: str, said: str) -> list[str]:
    """The words with any of today's markers missing. A forgotten event has only its digest left."""
    hidden = _behind(today, said) or []
    if not hidden or len(hidden) > _MOST_COMBINED:
        return [said]
    pieces = re.split(f"({MARKER})", today)
    choices = [(piece, hidden[at // 2]) if at % 2 else (piece,) for at, piece in enumerate(pieces)]
    return [*map("".join, product(*choices))]
