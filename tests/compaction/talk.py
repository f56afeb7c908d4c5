"""Conversations to compact."""

import json

from waypost.hosts.opencode.transform import answer


def user(text):
    return {"role": "user", "content": text}


def agent(text):
    return {"role": "assistant", "content": text}


def used(tool, result, **arguments):
    """A call and its result, in OpenAI's shape."""
    function = {"name": tool, "arguments": json.dumps(arguments)}
    call = {"id": "call", "type": "function", "function": function}
    return [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "call", "content": result},
    ]


def chatter(count, start=0):
    """Steps that take room and say nothing."""
    return [
        message
        for n in range(start, start + count)
        for message in used("bash", f"row {n} is as it was\n" * 40, command=f"./list {n}")
    ]


def sent_by_opencode(wp, repo, messages, limit):
    wp.configure("context.opencode_limit", limit)
    payload = json.loads(json.dumps({"session_id": "s", "cwd": str(repo), "messages": messages}))
    return answer(payload, str(wp.home.data), str(wp.home.config))["hookSpecificOutput"]["messages"]


def text_of(result):
    return json.dumps(result.messages, ensure_ascii=False)
