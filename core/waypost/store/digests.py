"""The keys by which rows are known. It loads nothing of the database."""

from hashlib import blake2b


def digest(*parts: object) -> bytes:
    """A 16-byte key for `parts`, which gives none of their text away."""
    joined = "\x1f".join(map(str, parts))
    return blake2b(joined.encode("utf-8", "replace"), digest_size=16).digest()
