"""Any server that speaks OpenAI's chat completions, Ollama among them."""

import json
import os
import time
from collections.abc import Mapping
from http.client import HTTPException, HTTPResponse
from typing import Any
from urllib import request
from urllib.error import HTTPError
from urllib.parse import urlsplit

from waypost.distill import prompt
from waypost.errors import InputError, ModelError
from waypost.hook.dialect import as_object, as_text
from waypost.settings.model import DistillSettings
from waypost.text import estimate_tokens, one_line

_PATH = "/chat/completions"
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_LONGEST_BODY = 4_000_000
_SMALLEST_WINDOW = 2000
_BAD_REQUEST = (400, 422)
_OPTIONS = {
    "temperature": 0,
    "max_tokens": 4000,
    "response_format": {
        "type": "json_schema",
        "json_schema": {"name": "beliefs", "strict": True, "schema": prompt.REPLY_SCHEMA},
    },
}
"""They keep a small model to the form. Some servers refuse them, and are then asked without."""


class _NoRedirects(request.HTTPRedirectHandler):
    def redirect_request(self, *_: Any, **__: Any) -> None:
        """The key and the digest go to the address that the user gave, and to no other."""


class Endpoint:
    def __init__(
        self,
        settings: DistillSettings,
        role: str = prompt.ROLE,
        options: Mapping[str, Any] = _OPTIONS,
    ) -> None:
        if not settings.model:
            raise InputError("An endpoint needs a model's name. Give --model, or distill.model.")
        self._settings = settings
        self._role, self._options = role, dict(options)
        base = settings.endpoint.rstrip("/").removesuffix(_PATH)
        self._base = base if urlsplit(base).path else f"{base}/v1"

    @property
    def name(self) -> str:
        return f"{self._settings.model} at {self._base}"

    def ask(self, text: str) -> str:
        messages = [{"role": "system", "content": self._role}, {"role": "user", "content": text}]
        plain = {"model": self._settings.model, "messages": messages, "stream": False}
        status, body = self._post(plain | self._options)
        if status in _BAD_REQUEST and self._options:
            status, body = self._post(plain)
            self._options = {} if status == 200 else self._options
        if status != 200:
            raise self._failure(f"answered {status}: {one_line(body, 200)}", status)
        try:
            completion = json.loads(body)
            content = completion["choices"][0]["message"].get("content")
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise self._failure(f"sent no chat completion: {one_line(body, 200)}") from None
        _check_all_was_read(as_object(completion.get("usage")).get("prompt_tokens"), text)
        parts = content if isinstance(content, list) else [{"text": content or ""}]
        return "".join(as_text(as_object(part).get("text")) for part in parts)

    def _post(self, payload: dict[str, Any]) -> tuple[int, str]:
        key, seconds = self._key(), self._settings.timeout_seconds
        headers = {"Content-Type": "application/json", "User-Agent": "waypost"}
        headers |= {"Authorization": f"Bearer {key}"} if key else {}
        proxies = request.ProxyHandler({} if urlsplit(self._base).hostname in _LOOPBACK else None)
        asking = request.Request(self._base + _PATH, json.dumps(payload).encode(), headers)
        deadline = time.monotonic() + seconds
        try:
            try:
                response = request.build_opener(_NoRedirects, proxies).open(asking, None, seconds)
            except HTTPError as refusal:
                response = refusal
            with response:
                status, body = response.status, _read(response, deadline)
        except (OSError, HTTPException, UnicodeError) as error:
            if isinstance(cause := getattr(error, "reason", error), TimeoutError):
                raise ModelError(
                    f"{self._base} gave no answer in {seconds} s. Raise distill.timeout_seconds, "
                    "or lower distill.digest_tokens."
                ) from None
            raise self._failure(f"cannot be reached: {cause}") from None
        # Some servers repeat the key in their refusal.
        return status, body.replace(key, "[key]") if key and status != 200 else body

    def _key(self) -> str:
        name = self._settings.key_variable
        key = os.environ.get(name, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise ModelError(f"{name} holds characters that no key has. Set it again.")
        return key

    def _failure(self, what: str, status: int = 0) -> ModelError:
        way_out = (
            f"Put its key in the environment variable {self._settings.key_variable}."
            if status in (401, 403)
            else "Check the address and the model's name, and that the server is up."
        )
        return ModelError(f"{self._base} {what.rstrip('.')}. {way_out}")


def _read(response: HTTPResponse, deadline: float) -> str:
    """A socket's timeout starts again at each byte, so a trickle needs a deadline of its own."""
    body = bytearray()
    while len(body) < _LONGEST_BODY and (chunk := response.read1(65_536)):
        if time.monotonic() > deadline:
            raise TimeoutError
        body += chunk
    return body.decode("utf-8-sig", "replace")


def _check_all_was_read(counted: object, text: str) -> None:
    """Ollama cuts a prompt down to its context window, and says nothing."""
    sent = estimate_tokens(text)
    if isinstance(counted, int) and _SMALLEST_WINDOW <= counted < sent * 0.7:
        raise ModelError(
            f"The model read only {counted:,} of about {sent:,} tokens. Raise its context length "
            "(OLLAMA_CONTEXT_LENGTH), or lower distill.digest_tokens."
        )
