"""A scripted chat model behind a real OpenAI-compatible server on loopback."""

import json
import re
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass(frozen=True)
class Raw:
    """A response that is not a plain completion."""

    status: int
    body: str = ""
    headers: dict = field(default_factory=dict)


def is_merging(prompt):
    return "\n# Notes\n" in prompt


def notes_in(prompt):
    """Each as its id, its kind and its words."""
    return re.findall(r"(?m)^\[(s\d+-\d+)\] \S+ (\w+): (.*) \| (?:user|from the agent)", prompt)


def beliefs(*found, **of_each_session):
    """A reader for both steps. Each of `found` is (ref, quote, kind, claim).

    It notes each in the session that has the ref, or with no ref the quote; else in the first.
    Asked to merge, it makes a belief of every note.
    """

    def reply(prompt):
        if is_merging(prompt):
            merged = [{"notes": [n], "kind": k, "claim": text} for n, k, text in notes_in(prompt)]
            return json.dumps({"beliefs": merged})
        texts = dict(re.findall(r"(?ms)^# Session (s\d+)(.*?)(?=^# Session|^</recorded>)", prompt))
        notes = {name: [] for name in texts}
        for ref, quote, kind, claim in found:
            homes = [name for name in texts if (f"[{ref}]" if ref else quote) in texts[name]]
            note = {"quotes": [f"{ref}: {quote}" if ref else quote], "kind": kind, "note": claim}
            notes[(homes or [*texts])[0]].append(note)
        read = [_session(name, texts[name]) | {"notes": notes[name]} for name in texts]
        return json.dumps({"sessions": [each | of_each_session for each in read]})

    return reply


def _session(name, text):
    ref, words = re.search(r"(?m)^\[(e\d+)\] [^:]+: (?:… |\(pasted\) )?([^…|\n]+)", text).groups()
    return {
        "session": name,
        "title": "Some work",
        "summary": "Some work was done. Nothing is left.",
        "outcome": "finished",
        "quotes": [f"{ref}: {words[:80]}"],
    }


class Chat:
    """Each reply is a text, a `Raw`, or a function of the prompt that gives one of these."""

    def __init__(self):
        self.url, self.replies, self.otherwise = "", [], beliefs()
        self.requests, self.headers, self.paths = [], [], []

    @property
    def prompts(self):
        return [request["messages"][-1]["content"] for request in self.requests]

    def answer(self, request):
        self.requests.append(request)
        try:
            reply = self.replies.pop(0)
        except IndexError:
            reply = self.otherwise
        while callable(reply):
            reply = reply(request["messages"][-1]["content"])
        if isinstance(reply, Raw):
            return reply
        return Raw(200, json.dumps({"choices": [{"message": {"content": reply}}]}))


@contextmanager
def serving():
    chat = Chat()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            chat.paths.append(self.path)
            chat.headers.append(dict(self.headers))
            raw = chat.answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(raw.status)
            for name, value in raw.headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(raw.body.encode())

        def do_GET(self):
            chat.paths.append(self.path)
            self.send_error(404)

        def log_message(self, *_):
            return

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        chat.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield chat
        finally:
            server.shutdown()
