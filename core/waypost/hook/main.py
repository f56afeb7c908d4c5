"""The hook as a process: whatever happens, it prints one JSON object in time and exits 0."""

from __future__ import annotations

import _thread
import json
import os
import time

from waypost.files import usual_folders
from waypost.hook.spool import Spool
from waypost.limits import LARGEST_PAYLOAD, pruned

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any, NoReturn

NESTED = "WAYPOST_NESTED"
"""Set it for any host that Waypost itself starts: the hooks then do nothing."""

INPUT_SECONDS = 1.5
ANSWER_SECONDS = 4.0
BRIEF_SECONDS = 8.0
"""For the calls that may wait for the worker. Hosts are told to wait ten."""
TRANSFORM, TRANSFORM_SECONDS = "MessagesTransform", 9.0
"""OpenCode's plugin sends a request's messages, and sends them on untouched if it gets `{}`."""
LARGEST_INPUT = LARGEST_PAYLOAD


class PayloadError(Exception):
    """Its message holds nothing of the payload, and so can be logged."""


class _HookRun:
    def __init__(self) -> None:
        self.deadline = time.monotonic() + INPUT_SECONDS
        self.waiting_for = "a whole JSON object on stdin"
        self.where = "hook"
        self.spool: Spool | None = None
        self._leaving = _thread.allocate_lock()

    def watch(self) -> None:
        """On a thread of its own, so no stalled pipe or disk can hold the host up."""
        while (left := self.deadline - time.monotonic()) > 0:
            time.sleep(left)
        self.leave({}, f"gave up waiting for {self.waiting_for}")

    def leave(self, answer: dict[str, Any], fault: str = "") -> NoReturn:
        self._leaving.acquire()  # never released: whichever thread is first answers alone
        try:
            data = json.dumps(answer).encode() + b"\n"
            while data:
                data = data[os.write(1, data) :]
        finally:
            try:
                if fault and self.spool:
                    self.spool.note_fault(self.where, fault)
            finally:
                os._exit(0)


def main(arguments: Sequence[str]) -> NoReturn:
    run = _HookRun()
    try:
        _thread.start_new_thread(run.watch, ())
        answer = _answer(arguments, run)
    except PayloadError as error:
        run.leave({}, str(error))
    except BaseException as error:  # noqa: BLE001 - `leave` logs it
        # Only an OSError's message is sure to hold nothing of the payload.
        run.leave({}, type(error).__name__ + f": {error}" * isinstance(error, OSError))
    run.leave(answer)


def _answer(arguments: Sequence[str], run: _HookRun) -> dict[str, Any]:
    from waypost.hook.registry import HOSTS, IMPORTED_HOSTS, part_of, why_not_a_host

    host = arguments[0].lower() if arguments else ""
    data, config = _folders(arguments)
    run.spool = Spool(data)
    # Read first even if there is nothing to do: some hosts treat a closed pipe as a failure.
    raw, payload = _read_payload()
    if os.environ.get(NESTED):
        return {}
    if host in IMPORTED_HOSTS:
        # No installation runs this, so a person is trying it out.
        os.write(2, f"{why_not_a_host(host)}\n".encode())
        return {}
    if host not in HOSTS:
        raise PayloadError(f"unknown host; the command should be `waypost hook {'|'.join(HOSTS)}`")
    run.where, run.waiting_for = f"{host} hook", "the disk"
    if host == "opencode" and payload.get("hook_event_name") == TRANSFORM:
        run.where, run.waiting_for = "opencode compaction", "the compacted messages"
        run.deadline = time.monotonic() + TRANSFORM_SECONDS
        return dict(part_of(host, "transform", "answer")(payload, data, config))
    run.deadline = time.monotonic() + ANSWER_SECONDS

    from waypost.hook.call import HookCall
    from waypost.hook.dialect import PROMPT, START

    dialect = part_of(host, "payloads", "DIALECT")
    report = dialect.read(payload)
    if report is None:
        return {}
    if not report.session:
        raise PayloadError("the payload has no session_id")
    if report.moment in (START, PROMPT) or report.compressed:
        run.deadline += BRIEF_SECONDS - ANSWER_SECONDS
    return HookCall(dialect, report, raw, data, config).respond()


def _folders(arguments: Sequence[str]) -> tuple[str, str]:
    """`install` writes them into the command, which saves asking platformdirs at every call."""
    words = [part for word in arguments for part in word.split("=", word.startswith("--"))]
    options = dict(zip(words, words[1:], strict=False))  # noqa: RUF007
    if data := options.get("--home"):
        data = os.path.abspath(os.path.expanduser(data))
        return data, options.get("--config", data)
    data, config = usual_folders()
    return data, options.get("--config", config)


def _read_payload() -> tuple[bytes, dict[str, Any]]:
    """Stops at the end of the object: some hosts never close the pipe."""
    raw = bytearray()
    retry_from = 0
    while chunk := os.read(0, 1 << 20):
        raw += chunk
        if len(raw) > LARGEST_INPUT:
            raise PayloadError(f"the payload is over {LARGEST_INPUT // 10**6} MB; import keeps it")
        if len(raw) >= retry_from and chunk.rstrip().endswith(b"}"):
            if (payload := _parse(raw)) is not None:
                return bytes(raw), payload
            # A megabyte of braces must not be parsed again at every chunk.
            retry_from = len(raw) * 2 if len(raw) > 1 << 20 else 0
    if (payload := _parse(raw)) is None:
        raise PayloadError("stdin did not hold one whole JSON object")
    return bytes(raw), payload


def _parse(raw: bytearray) -> dict[str, Any] | None:
    try:
        value = json.loads(raw.decode("utf-8", "replace").lstrip("\ufeff"), strict=False)
    except (ValueError, RecursionError):
        return None
    return {key: pruned(each) for key, each in value.items()} if isinstance(value, dict) else None
