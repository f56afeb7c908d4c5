"""Long text: an excerpt stays with its event, and the whole is stored once, compressed."""

import zlib

from sqlmodel import Session

from waypost.store.columns import digest
from waypost.store.tables.evidence import BlobRow
from waypost.text import excerpt

LONGEST_TEXT = 8000
LONGEST_OUTPUT = 2000
_FAST = 4


def set_aside(text: str, limit: int, blobs: dict[bytes, bytes]) -> tuple[str, bytes | None]:
    """What the event keeps, and the digest under which the whole was added to `blobs`."""
    if len(text) <= limit:
        return text, None
    key = digest(text)
    if key not in blobs:
        blobs[key] = pack(text)
    return excerpt(text, limit), key


def pack(text: str) -> bytes:
    return zlib.compress(text.encode(), _FAST)


def unpack(content: bytes) -> str:
    return zlib.decompress(content).decode()


def fetch(db: Session, key: bytes | None, otherwise: str) -> str:
    """After retention has dropped the whole, the event keeps its digest and the excerpt stands."""
    blob = db.get(BlobRow, key) if key else None
    return unpack(blob.content) if blob else otherwise
