"""Narrows down the events that may hold a piece of text, as a filter by words needs.

Events are indexed in blocks, by their numbers. For each feature, a block has a bitmap of the events
that have it. A feature is up to three bytes in a row of a word, or a label such as a type. So the
index names every match and a few others, and loses an event by clearing its bits.
"""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import cache
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from sqlalchemy import bindparam, func, select
from sqlmodel import Session

from waypost.events import queries
from waypost.events.loss import Loss
from waypost.events.model import TYPED, Event, EventType
from waypost.events.queries import EVENT, EVENTS, EventFilter
from waypost.limits import LONGEST_FILTER
from waypost.store.bulk import delete_among, insert_all, table_of
from waypost.store.columns import chunks
from waypost.store.tables.facets import WordBitsRow, WordBlockRow

SIZE = 4096
INDEXED_FROM = 16 * SIZE
"""A shorter stream is searched quickly enough as it is, and is spared the time and the room."""

_FIRST_LABEL = 1 << 24
_MOST_ASKED = 12
_EVENTS_AT_ONCE, _WORDS_AT_ONCE = 512, 20_000
_FIRST_BLOCKS = 8
"""They are often enough for a page."""
_WORDS_ONLY = bytes(b if b > 127 or chr(b).isalnum() or b in b"._-/" else 32 for b in range(256))
"""Names and paths stay whole. With all punctuation, the index would take twice as much."""
_BLOCK, _BITS = table_of(WordBlockRow).c, table_of(WordBitsRow).c
_BITMAPS = select(_BITS.block, _BITS.feature, _BITS.bits).where(
    _BITS.block.in_(bindparam("blocks", expanding=True)),
    _BITS.feature.in_(bindparam("features", expanding=True)),
)


class Block(NamedTuple):
    number: int
    earliest: datetime
    latest: datetime


def every(db: Session) -> list[Block]:
    return [Block(*row) for row in db.connection().execute(select(*_BLOCK)).all()]


def unindexed_from(db: Session) -> int:
    """The first number beyond the last block."""
    last = db.scalar(select(func.max(_BLOCK.number)))
    return 0 if last is None else (int(last) + 1) * SIZE


def candidates(
    db: Session, blocks: Sequence[Block], family: Sequence[int], where: EventFilter
) -> Iterator[tuple[Block, list[int]]]:
    """In the order given, each block that may have a match, with the events that may be one."""
    wanted = _wanted(family, where)
    for some in (blocks[:_FIRST_BLOCKS], *chunks(blocks[_FIRST_BLOCKS:])):
        left = dict.fromkeys((block.number for block in some), -1)
        for features in wanted:
            found: dict[int, int] = defaultdict(int)
            for number, _, bits in _bitmaps(db, [*left], features):
                found[number] |= bits
            if not (left := {n: both for n, bits in found.items() if (both := bits & left[n])}):
                break
        for block in (block for block in some if block.number in left):
            places = re.finditer("1", f"{left[block.number]:b}"[::-1])
            yield block, [block.number * SIZE + place.start() for place in places]


def extend(db: Session, through: int) -> None:
    """Fill each block in which no event can arrive after the one of this number."""
    while through >= INDEXED_FROM:
        first = db.scalar(select(func.min(EVENT.id)).where(EVENT.id >= unindexed_from(db)))
        if first is None or (number := first // SIZE) >= (through + 1) // SIZE:
            return
        numbers = range(number * SIZE, (number + 1) * SIZE)
        parts = (numbers[n : n + _EVENTS_AT_ONCE] for n in range(0, SIZE, _EVENTS_AT_ONCE))
        events = (queries.fetch(db, EVENTS.where(EVENT.id.between(p[0], p[-1]))) for p in parts)
        _save(db, number, _features(chain.from_iterable(events)))
        _note_times(db, number)


def mend(loss: Loss) -> None:
    db, end = loss.db, unindexed_from(loss.db)
    for number in {event.id // SIZE for event in loss.events if event.id < end}:
        lost = _features(event for event in loss.events if event.id // SIZE == number)
        for some in chunks(lost):
            left = {key: bits & ~lost[key] for _, key, bits in _bitmaps(db, [number], some)}
            theirs = _BITS.block == number, _BITS.feature.in_(some)
            db.connection().execute(table_of(WordBitsRow).delete().where(*theirs))
            _save(db, number, left)
        _note_times(db, number)


def _features(events: Iterable[Event]) -> dict[int, int]:
    """The bitmap of each. Words are gathered first, since there are far fewer than bytes."""
    words: dict[bytes, int] = defaultdict(int)
    grams: dict[bytes, int] = defaultdict(int)
    labels: dict[tuple[str, object], int] = defaultdict(int)

    def cut_words() -> None:
        while words:
            word, bits = words.popitem()
            for start in range(len(word)):
                grams[word[start : start + 3]] |= bits

    for event in events:
        bit = 1 << event.id % SIZE
        texts = (event.summary, event.text, event.command, event.output, *event.files)
        for word in set(_words(" ".join(texts))):
            words[word] |= bit
        labels["project", event.project_id] |= bit
        labels["type", _lasting(event.type)] |= bit
        labels["host", event.host] |= bit
        labels["failed", event.failed] |= bit
        if len(words) > _WORDS_AT_ONCE:
            cut_words()
    cut_words()
    for length in (2, 1):
        for gram in [gram for gram in grams if len(gram) > length]:
            grams[gram[:length]] |= grams[gram]
    features = defaultdict(int, {int.from_bytes(gram): bits for gram, bits in grams.items()})
    for label, bits in labels.items():
        features[_of_label(*label)] |= bits
    return features


def _wanted(family: Sequence[int], where: EventFilter) -> list[list[int]]:
    """A match has one feature of each list. Conditions take turns, so the rarest comes early."""
    words = _words(" ".join((*queries.words_of(where), where.file[:LONGEST_FILTER])))
    grams = [
        [[int.from_bytes(word[start : start + 3])] for start in range(max(len(word) - 2, 1))]
        for word in words[:_MOST_ASKED]
    ]
    labels = [
        [_of_label("type", _lasting(kind)) for kind in where.types],
        [_of_label("host", where.host.lower())] if where.host else [],
        [_of_label("failed", True)] if where.failed else [],
    ]
    turns = zip_longest(*([label] for label in labels), *grams)
    asked = islice(filter(None, chain.from_iterable(turns)), _MOST_ASKED)
    return [*asked, [_of_label("project", project) for project in family]]


def _words(text: str) -> list[bytes]:
    """Folded further than any engine's `lower` goes, which may take both Turkish i's for an i."""
    folded = text.casefold().replace("ı", "i").replace("\u0307", "")
    return folded.encode(errors="replace").translate(_WORDS_ONLY).split()


def _lasting(kind: EventType) -> str:
    """A message may turn out to be a correction after it was indexed."""
    return "typed" if kind in TYPED else kind


def _of_label(name: str, value: object) -> int:
    return _FIRST_LABEL + zlib.crc32(f"{name} {value}".encode(errors="replace"))


def _bitmaps(
    db: Session, blocks: Sequence[int], features: Sequence[int]
) -> Iterator[tuple[int, int, int]]:
    rows = db.connection().execute(_BITMAPS, {"blocks": blocks, "features": features}).all()
    return ((n, key, int.from_bytes(zlib.decompress(bits), "little")) for n, key, bits in rows)


def _save(db: Session, block: int, features: dict[int, int]) -> None:
    packed = cache(_packed)  # all the features of a rare word have the same bitmap
    for some in chunks(sorted(feature for feature, bits in features.items() if bits)):
        rows = [{"block": block, "feature": key, "bits": packed(features[key])} for key in some]
        insert_all(db, WordBitsRow, rows)


def _packed(bits: int) -> bytes:
    """With a small window: setting up the usual one takes longer than the work."""
    packer = zlib.compressobj(wbits=9, memLevel=4, strategy=zlib.Z_RLE)
    return packer.compress(bits.to_bytes((SIZE + 7) // 8, "little")) + packer.flush()


def _note_times(db: Session, block: int) -> None:
    own = EVENT.id.between(block * SIZE, (block + 1) * SIZE - 1)
    times = select(func.min(EVENT.at), func.max(EVENT.at)).where(own)
    earliest, latest = db.connection().execute(times).one()
    delete_among(db, WordBlockRow.number, [block])
    if earliest:
        insert_all(db, WordBlockRow, [{"number": block, "earliest": earliest, "latest": latest}])
