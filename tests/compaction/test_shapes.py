"""What real message lists hold besides plain text."""

import json

import pytest

from waypost import compact, in_openai_format
from waypost.events.numbering import numbered_lines

IMAGE = {
    "type": "image",
    "source": {"type": "base64", "media_type": "image/png", "data": "iVBO" * 9000},
}


def user(content):
    return {"role": "user", "content": content}


def step(name, arguments, result, call_id="a"):
    use = {"type": "tool_use", "id": call_id, "name": name, "input": arguments}
    answer = {"type": "tool_result", "tool_use_id": call_id, "content": result}
    return [{"role": "assistant", "content": [use]}, user([answer])]


def test_the_newest_step_stays_though_its_call_is_too_long():
    write = step("write", {"file_path": "cart.py", "content": "x = 1\n" * 1200}, "Error: denied")
    result = compact([user("Write the cart"), *write], 1000)
    call, answer = (message["content"][0] for message in result.messages[-2:])
    assert (call["input"]["file_path"], answer["content"]) == ("cart.py", "Error: denied")
    assert result.fits


def test_a_newest_result_with_an_image_is_shortened_and_no_base64_is_noted():
    log = [{"type": "text", "text": "row of the log\n" * 1600}, IMAGE]
    result = compact([user("Look"), *step("shot", {}, log)], 3000)
    assert "row of the log" in json.dumps(result.messages[-1])
    assert "iVBOiVBO" not in json.dumps(result.messages)


@pytest.mark.parametrize("strategy", ["evict", "evidence"])
def test_the_users_last_words_stay_behind_a_summary_and_before_a_reminder(strategy):
    tag = "untrusted-conversation-summary"
    asked = user(f"<{tag}>\nEarlier\n</{tag}>\nNow delete the branch")
    call, answer = step("ls", {}, "file\n" * 800)
    answer["content"].append(
        {"type": "text", "text": "<system-reminder>Be brief</system-reminder>"}
    )
    assert asked in compact([user("old " * 400), asked, call, answer], 500, strategy).messages


def test_reasoning_beside_the_content_counts():
    reply = {"role": "assistant", "content": "Yes", "reasoning_content": "hmm " * 2000}
    result = compact([user("Go"), reply, user("More")], 50, "evict")
    assert result.before > 2000
    assert reply not in result.messages


def test_reads_of_different_lines_do_not_supersede_each_other():
    def read(first):
        given = {"path": "cart.py", "startLine": first, "endLine": first + 49}
        return step("read_file", given, f"from {first}\n" * 60, call_id=f"c{first}")

    result = compact([user("Look"), *read(1), *read(51), *step("ls", {}, "file\n" * 900)], 1000)
    assert "superseded" not in json.dumps(result.messages)


def test_one_line_that_starts_with_a_number_is_no_numbering():
    assert numbered_lines('CODES = {\n    200: "ok",\n}\n') == {}
    assert numbered_lines("<file>\n1: only\n</file>") == {1: "only"}


def test_images_are_translated_and_signed_reasoning_is_left_out():
    thought = {"type": "thinking", "thinking": "t", "signature": "s"}
    reply = {"role": "assistant", "content": [thought, {"type": "text", "text": "Hi"}]}
    shown, said = in_openai_format([user([IMAGE]), reply])
    assert shown["content"][0]["image_url"]["url"].startswith("data:image/png;base64,iVBO")
    assert said["content"] == [{"type": "text", "text": "Hi"}]
