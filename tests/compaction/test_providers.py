"""What Anthropic's, OpenAI's and Google's APIs require of the messages that they are sent."""

import json

import pytest

from tests.compaction.talk import agent, chatter, sent_by_opencode, text_of, user
from tests.compaction.test_library import STRATEGIES
from tests.compaction.test_shapes import IMAGE, step
from waypost import CompactOptions, Conversation, InputError, compact, in_openai_format

LOG = "row of the log\n" * 60
SECRET = "fake-otter-42"


def thought(n):
    signed = {"type": "thinking", "thinking": f"thought {n}", "signature": f"seal{n}."}
    return {"type": "redacted_thinking", "data": f"seal{n}."} if n % 2 else signed


def loop(numbers, output=LOG):
    messages = []
    for n in numbers:
        call, answer = step("bash", {"command": f"./list {n}"}, f"{n} {output}", f"t{n}")
        messages += [agent([thought(n), *call["content"]]), answer]
    return messages


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_no_signed_thinking_follows_an_edit_even_in_the_last_turn_of_a_loop(strategy):
    messages = [user("go"), agent([thought(20)]), *loop(range(8))]
    assert compact(messages, 10**6, strategy).messages == messages
    result = compact(messages, 1000, strategy)
    edited = next(n for n, message in enumerate(result.messages) if message != messages[n])
    assert "seal" not in json.dumps(result.messages[edited:])
    assert all(message["content"] for message in result.messages)
    assert result.messages[-2] == agent(messages[-2]["content"][1:])
    assert result.after == compact(result.messages, 10**6).before


def test_thinking_from_before_the_first_edit_or_after_the_compaction_stays():
    messages = [user("go"), *loop(range(8))]
    first = compact(messages, 1000, "clear")
    later = loop([8], "short")
    assert first.messages[1] == messages[1]
    second = compact(messages + later, 1000, "clear", previous=first)
    assert second.messages == first.messages + later


def test_redaction_is_an_edit_too(wp):
    messages = [user("go"), *loop([0], f"DB_PASSWORD={SECRET}"), *loop([1, 2])]
    kept = text_of(wp.context.compact(Conversation(messages), CompactOptions(10**6)))
    assert [f"seal{n}." in kept for n in range(3)] == [True, False, False]


def test_relayed_thinking_goes_and_googles_signatures_stay_with_their_calls():
    *before, call, answer = [user("go"), *chatter(9)]
    call["tool_calls"][0]["extra_content"] = {"google": {"thought_signature": "mark"}}
    google = {"type": "reasoning.encrypted", "format": "google-gemini-v1", "data": "mark"}
    claude = {"type": "reasoning.text", "format": "anthropic-claude-v1", "signature": "seal"}
    relayed = call | {"thinking_blocks": [thought(0)], "reasoning_details": [claude, google]}
    result = compact([*before, relayed, answer], 900)
    assert result.messages[-2] == call | {"reasoning_details": [google]}


@pytest.mark.parametrize("version", [1, 2])
def test_opencode_is_not_sent_signed_thinking_after_an_edit(wp, repo, version):
    def message(role, *blocks):
        info = {"role": role, "id": "m", "sessionID": "s"}
        return (
            {"info": info, "parts": blocks} if version == 1 else {"role": role, "content": blocks}
        )

    key = "metadata" if version == 1 else "providerMetadata"
    signed = {"type": "reasoning", "text": "hm", key: {"anthropic": {"signature": "seal"}}}
    other = {"type": "reasoning", "text": "", key: {"openai": {"reasoningEncryptedContent": "x"}}}
    asked, long, short = ({"type": "text", "text": text} for text in ("Go", "ab " * 2000, "Done"))
    old = [message("user", asked), message("assistant", signed, long), message("user", asked)]
    sent = sent_by_opencode(wp, repo, [*old, message("assistant", signed, other, short)], 900)
    expected = json.loads(json.dumps(message("assistant", other, short)))
    assert sent[-1] == {"at": 3, "message": expected}


def test_a_tool_message_holds_only_text_and_its_images_follow_the_results():
    (call, answer), (second, failed) = step("shot", {}, [IMAGE]), step("ls", {}, "gesperrt", "b")
    answer["content"].append(failed["content"][0] | {"is_error": True})
    asked = user("Look")
    messages = in_openai_format([asked, agent(call["content"] + second["content"]), answer])
    assert messages[2:4] == [
        {"role": "tool", "tool_call_id": "a", "content": "(attached below)"},
        {"role": "tool", "tool_call_id": "b", "content": "Error\ngesperrt"},
    ]
    assert [block["type"] for block in messages[4]["content"]] == ["text", "image_url"]
    result = compact([*messages, *chatter(9)], 600, "evict")
    assert asked in result.messages
    assert "image_url" not in text_of(result)


def test_anthropics_other_blocks_and_fields_do_not_reach_openai():
    cached = {"type": "text", "text": "Read", "cache_control": {"type": "ephemeral"}}
    source = {"type": "base64", "media_type": "application/pdf", "data": "JVBE"}
    blocks = [cached, {"type": "document", "source": source}, {"type": "search_result"}]
    (message,) = in_openai_format([user(blocks)])
    assert [list(block) for block in message["content"]] == [
        ["type", kind] for kind in ("text", "file", "text")
    ]


def turn(n, output=LOG):
    """Reasoning, words, and calls of four kinds that were made together."""
    said = [{"type": "output_text", "text": f"Step {n}", "annotations": []}]
    run = {"stdout": output, "stderr": "", "outcome": {"type": "exit", "exit_code": 0}}
    blocks = [{"type": "input_text", "text": output}]
    removal = {"type": "delete_file", "path": "a"}
    calls = {
        "function_call": ({"name": "bash", "arguments": '{"command": "ls"}'}, output),
        "custom_tool_call": ({"name": "sql", "input": output}, blocks),
        "shell_call": ({"action": {"commands": ["ls"]}}, [run]),
        "apply_patch_call": ({"operation": removal, "status": "completed"}, "ok"),
    }
    ids = {kind: {"call_id": f"{n}-{kind}"} for kind in calls}
    return [
        {"type": "reasoning", "id": f"rs_{n}", "summary": [], "encrypted_content": "gAAA" * 9},
        {"type": "message", "id": f"msg_{n}", "status": "completed"} | agent(said),
        *({"type": kind} | ids[kind] | given for kind, (given, _) in calls.items()),
        *(
            {"type": f"{kind}_output", "status": "completed", "output": answer} | ids[kind]
            for kind, (_, answer) in calls.items()
        ),
    ]


@pytest.mark.parametrize("limit", [500, 2000])
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_turn_of_responses_items_stays_or_goes_whole(strategy, limit):
    turns = [turn(n, f"{n} {LOG}") for n in range(5)]
    result = compact([user("go"), *(item for items in turns for item in items)], limit, strategy)
    kept = {item.get("call_id") or item.get("id") for item in result.messages}
    assert result.removed
    for items in turns:
        assert len({(item.get("call_id") or item["id"]) in kept for item in items}) == 1
    assert result.messages[-10] == turns[-1][0]
    assert [sorted(item) for item in result.messages[-10:]] == [sorted(item) for item in turns[-1]]
    assert result.messages[-3]["output"][0]["type"] == "input_text"
    assert result.messages[-2]["output"][0]["outcome"] == {"type": "exit", "exit_code": 0}


def test_a_responses_request_is_redacted_and_comes_out_in_either_shape(cli, tmp_path):
    search = {"type": "mcp_call", "id": "m", "arguments": "{}", "output": f"DB_PASSWORD={SECRET}"}
    items = [user("go"), *turn(0, f"DB_PASSWORD={SECRET}"), search]
    (file := tmp_path / "talk.json").write_text(json.dumps({"instructions": "Hi", "input": items}))
    same = cli.json("compact", file, "--max-tokens", 9999, "--same-shape")["messages"]
    assert json.dumps(same[1:]) == json.dumps(items).replace(SECRET, "[redacted:password]")
    chat = cli.json("compact", file, "--max-tokens", 9999)["messages"]
    roles = ["system", "user", "assistant", *["tool"] * 4, "assistant"]
    assert [message["role"] for message in chat] == roles
    assert [call["id"] for call in chat[2]["tool_calls"]] == [m["tool_call_id"] for m in chat[3:7]]


def test_what_openai_compacted_stays_and_is_not_lost_in_translation():
    earlier = {"type": "compaction", "encrypted_content": "gAAA"}
    messages = [earlier, user("go"), *turn(0), *turn(1)]
    assert earlier in compact(messages, 1200, "evict").messages
    with pytest.raises(InputError, match="--same-shape"):
        in_openai_format(messages)
