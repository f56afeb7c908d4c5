"""Every table is one of three kinds, and lives in the module of that name.

- `evidence` is appended and never changed; only `forget` removes from it.
- `derived` can be dropped and rebuilt from the evidence, with the same result.
- `decided` changes only through the operation log, and so can be undone.
"""

from sqlmodel import SQLModel

from waypost.store.tables import decided, derived, evidence

metadata = SQLModel.metadata

__all__ = ["decided", "derived", "evidence", "metadata"]
