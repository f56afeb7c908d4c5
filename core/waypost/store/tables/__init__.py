"""Every table is one of three kinds.

- `evidence` is appended and never changed; only `forget` removes from it.
- `derived` can be dropped and rebuilt from the evidence, with the same result.
- `decided` changes only through the operation log, and so can be undone.

The main loop's tables live in the module of their kind. Each later area has its own. Defining a
table takes milliseconds, so a command loads only those that it uses, and `catalog` loads all.
"""
