"""A scripted chat model behind a real OpenAI-compatible server on loopback."""

import json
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


def beliefs(*found):
    keys = ("ref", "quote", "kind", "claim")
    return json.dumps({"beliefs": [dict(zip(keys, each, strict=True)) for each in found]})


class Chat:
    """Each reply is a text, a `Raw`, or a function of the prompt that gives either."""

    def __init__(self):
        self.url, self.replies, self.otherwise = "", [], beliefs()
        self.requests, self.headers, self.paths = [], [], []

    @property
    def prompts(self):
        return [request["messages"][-1]["content"] for request in self.requests]

    def answer(self):
        reply = self.replies.pop(0) if self.replies else self.otherwise
        reply = reply(self.prompts[-1]) if callable(reply) else reply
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
            chat.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            raw = chat.answer()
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
