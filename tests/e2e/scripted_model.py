"""A chat model that follows a script, in the wire formats of all four hosts.

Run as a program inside the client's network namespace:

    python scripted_model.py SCRIPT REQUESTS CLIENT [ARGUMENT...]

SCRIPT is a JSON list of turns: a string is the final answer, and `[tool, arguments]` is a call.
A third item is the tool's namespace, for Codex. `{"until": TEXT, "repeat": CALL}` makes that call
until a request holds the text. `{"refuse": BODY, "headers": {…}}` answers all the rest with a 429.
`{"notes": […]}` answers every request to read or to merge, as `tests.distill.chat.beliefs` does.
Each request that offers tools, or holds a digest to distil, is appended to the file REQUESTS.
"""

import json
import subprocess
import sys
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from runpy import run_path

DISTILL = "<waypost-distill>"
PORT = 8719
SECONDS = 150
PROMPT_TOKENS = 9000
SNAPSHOT = "<state_snapshot>A summary</state_snapshot>"


def anthropic(turn, call_id):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{call_id}", "role": "assistant", "content": [], "model": "m"}
    if isinstance(turn, str):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": turn}
    else:
        block = {"type": "tool_use", "id": f"toolu_{call_id}", "name": turn[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(turn[1])}
    reason = "end_turn" if isinstance(turn, str) else "tool_use"
    return [
        {"type": "message_start", "message": message | {"type": "message", "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
        {"type": "message_stop"},
    ]


def chat_completions(turn, call_id):
    if isinstance(turn, str):
        delta, reason = {"content": turn}, "stop"
    else:
        function = {"name": turn[0], "arguments": json.dumps(turn[1])}
        call = {"index": 0, "id": f"call_{call_id}", "type": "function", "function": function}
        delta, reason = {"tool_calls": [call]}, "tool_calls"
    choices = [{"delta": {"role": "assistant"} | delta}, {"delta": {}, "finish_reason": reason}]
    chunks = [{"id": call_id, "model": "m", "choices": [{"index": 0} | one]} for one in choices]
    chunks[-1]["usage"] = {"prompt_tokens": PROMPT_TOKENS, "completion_tokens": 1}
    return chunks


def responses(turn, call_id):
    if isinstance(turn, str):
        content = [{"type": "output_text", "text": turn}]
        item = {"type": "message", "id": f"msg_{call_id}", "role": "assistant", "content": content}
    else:
        item = {"type": "function_call", "call_id": f"call_{call_id}", "name": turn[0]}
        item["arguments"] = json.dumps(turn[1])
        item |= {"namespace": turn[2]} if turn[2:] else {}
    return [
        {"type": "response.created", "response": {"id": call_id}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": call_id}},
    ]


def gemini(turn, _call_id):
    is_text = isinstance(turn, str)
    part = {"text": turn} if is_text else {"functionCall": {"name": turn[0], "args": turn[1]}}
    content = {"role": "model", "parts": [part]}
    return [{"candidates": [{"content": content, "finishReason": "STOP"}]}]


FORMATS = {
    "/messages": anthropic,
    "/chat/completions": chat_completions,
    "/responses": responses,
    ":streamGenerateContent": gemini,
}


def texts_in(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from texts_in(each)


def next_turn(script, body):
    request = json.dumps(body)
    if DISTILL in request and script and isinstance(script[0], dict) and "notes" in script[0]:
        beliefs = run_path(str(Path(__file__).parents[1] / "distill" / "chat.py"))["beliefs"]
        return beliefs(*script[0]["notes"])(next(t for t in texts_in(body) if DISTILL in t))
    while script and isinstance(script[0], dict):
        if "refuse" in script[0]:
            return script[0]
        if script[0]["until"] not in request:
            return script[0]["repeat"]
        script.pop(0)
    return script.pop(0) if script else "Nothing more."


def handler(script, requests):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            path = self.path.partition("?")[0]
            speak = next((form for end, form in FORMATS.items() if path.endswith(end)), None)
            if path.endswith(":generateContent"):  # Gemini CLI compresses its history
                self.send_response(200)
                self.send_header("Content-Type", "application/json")
                self.end_headers()
                self.wfile.write(json.dumps(gemini(SNAPSHOT, "")[0]).encode())
                return
            if speak is None:
                self.send_error(404)
                return
            turn = "A title"  # hosts also ask, without tools, what to call the session
            if body.get("tools") or DISTILL in json.dumps(body):
                with requests.open("a", encoding="utf-8") as log:
                    log.write(json.dumps(body) + "\n")
                turn = next_turn(script, body)
            if isinstance(turn, dict):
                self.send_response(429)
                for name, value in {"Content-Type": "application/json", **turn["headers"]}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(json.dumps(turn["refuse"]).encode())
                return
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for event in speak(turn, uuid.uuid4().hex):
                name = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

        def log_message(self, *_):
            return

    return Handler


def main(script, requests, *client):
    serve = handler(json.loads(Path(script).read_text(encoding="utf-8")), Path(requests))
    with ThreadingHTTPServer(("127.0.0.1", PORT), serve) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        return subprocess.run(client, stdin=subprocess.DEVNULL, timeout=SECONDS).returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
