"""Does what an editor does through `codex app-server`: a few turns, a fork and two reverts."""

import json
import subprocess
from itertools import count


def main(server):
    numbers = count(1)

    def until(is_wanted):
        return next(filter(is_wanted, map(json.loads, server.stdout)))

    def call(method, **params):
        number = next(numbers)
        print(json.dumps({"id": number, "method": method, "params": params}), file=server.stdin)
        server.stdin.flush()
        return until(lambda message: message.get("id") == number)["result"]

    def turn(thread, text):
        started = call("turn/start", threadId=thread, input=[{"type": "text", "text": text}])
        until(lambda message: message.get("method") == "turn/completed")
        return started["turn"]["id"]

    about = {"name": "editor", "version": "1"}
    call("initialize", clientInfo=about, capabilities={"experimentalApi": True})
    thread = call("thread/start")["thread"]["id"]
    turn(thread, "first")
    turn(call("thread/fork", threadId=thread)["thread"]["id"], "forked")
    for text in ("second", "third"):
        call("thread/revert", threadId=thread, beforeTurnId=turn(thread, text))
    turn(thread, "instead")


if __name__ == "__main__":
    pipe = subprocess.PIPE
    with subprocess.Popen(["codex", "app-server"], stdin=pipe, stdout=pipe, text=True) as codex:
        main(codex)
