"""`waypost hook HOST`: runs at every tool call, so it needs the standard library alone.

It redacts, appends to the spool, answers from a precompiled cache and wakes the worker. On its
usual path it does not even import `typing`, `dataclasses` or `pathlib`.
"""
