"""What is read from ChatGPT's, Claude's and Open WebUI's files."""

import json
import random
import tracemalloc
from collections import Counter

import pytest

from meno.core.errors import InvalidError
from meno.core.fields import now
from meno.core.vocabulary import MAX_MESSAGE_CHARS
from meno.search.conversation_language import language_named, language_of_code
from meno.transfer.readers import loose_json
from meno.transfer.readers.file_text import FileText
from meno.transfer.readers.formats import chats_in, format_of
from meno.transfer.transcripts import transcript_of
from tests.support.chat_exports import MAKERS, START, ZIP, as_bytes, chatgpt, chatgpt_node, claude, open_webui


def in_pieces(data, size=4096):
    return (data[at : at + size] for at in range(0, len(data), size))


def transcripts(content, losses=None):
    found = filter(None, chats_in(in_pieces(as_bytes(content))))
    losses = Counter() if losses is None else losses
    return [made for assistant, chat, _ in found if (made := transcript_of(assistant, chat, now(), losses))]


def said(conversation):
    (transcript,) = transcripts([conversation])
    return [(turn.question, turn.answer) for turn in transcript.turns]


def test_chatgpt_gives_what_was_shown_on_the_branch_that_was_kept():
    canvas = json.dumps({"name": "pairs", "type": "code/python", "content": "zip(a, b)"})
    image = {"content_type": "multimodal_text", "parts": [{"asset_pointer": "file-1"}, "Like this?"]}
    steps = [
        ("system", "Be nice.", {}),
        ("user", "A nurse.", {"metadata": {"is_visually_hidden_from_conversation": True}}),
        ("user", ZIP[0], {}),
        ("user", "", {"content": image}),
        ("assistant", "", {"content": {"content_type": "thoughts", "text": "Hmm."}}),
        ("assistant", "search('zip')", {"recipient": "web"}),
        ("tool", "Ten results.", {}),
        ("assistant", canvas, {"recipient": "canmore.create_textdoc"}),
        (
            "assistant",
            'In \ue200entity\ue202["software","Python"]\ue201. \ue200cite\ue202turn0\ue201【4†a】',
            {},
        ),
    ]
    mapping = {
        str(n): chatgpt_node(str(n - 1), role, text, **more) for n, (role, text, more) in enumerate(steps)
    }
    mapping["dropped"] = chatgpt_node("2", "assistant", "It compresses files.", at=START + 99)
    assert said({"id": "c", "mapping": mapping, "current_node": "8"}) == [
        (f"{ZIP[0]}\n\nLike this?", "```python\nzip(a, b)\n```\n\nIn Python.")
    ]
    assert said({"id": "c", "mapping": mapping}) == [(ZIP[0], "It compresses files.")]


def test_claude_gives_pastes_and_artifacts_of_the_newest_branch():
    chat = claude("c", "Fix this", "An older answer.", "", "")
    question, old, _, new = chat["chat_messages"]
    question["attachments"] = [{"file_name": "a.py", "extracted_content": "print(1"}]
    old["parent_message_uuid"] = new["parent_message_uuid"] = "0"
    new["text"] = "Hmm. Here."
    new["content"] = [
        {"type": "thinking", "thinking": "Hmm."},
        {"type": "tool_use", "name": "web_search", "input": {"content": "brackets"}},
        {"type": "tool_result", "content": [{"type": "text", "text": "OK"}]},
        {"type": "text", "text": "Here."},
        {"type": "tool_use", "name": "artifacts", "input": {"language": "python", "content": "print(1)"}},
    ]
    chat["chat_messages"] = [question, new, old]
    assert said(chat) == [("Fix this\n\n```py\nprint(1\n```", "Here.\n\n```python\nprint(1)\n```")]
    inline = '<antThinking>Hmm.</antThinking><antArtifact language="go">x := 1</antArtifact>'
    assert said(claude("c", "Go?", inline)) == [("Go?", "```go\nx := 1\n```")]


@pytest.mark.parametrize(
    ("fields", "answer"),
    [
        (
            {"content": '<details type="reasoning" done="true"><summary>T</summary>```Hm</details>\nYes.'},
            "Yes.",
        ),
        ({"role": " Assistant", "content": "<think>Hmm.</think>Write `<think>`."}, "Write `<think>`."),
        (
            {"content": "<details><summary>More</summary></details>"},
            "<details><summary>More</summary></details>",
        ),
        ({"content": "Use xs[1] or `f( [1])` [1][2].", "sources": [{}]}, "Use xs[1] or `f( [1])`."),
        (
            {"output": [{"type": kind, "content": [{"text": kind}]} for kind in ("reasoning", "message")]},
            "message",
        ),
    ],
)
def test_open_webui_gives_no_reasoning_or_citations(fields, answer):
    chat = open_webui("c", "Why?", "")
    chat["chat"]["history"]["messages"]["1"] |= fields
    assert said(chat) == said(chat["chat"]) == [("Why?", answer)]


def test_a_cycle_ends_a_branch():
    chat = chatgpt("c", *ZIP)
    chat["mapping"]["0"]["parent"] = "1"
    assert said(chat) == [ZIP]


@pytest.mark.parametrize("make", MAKERS)
def test_what_cannot_be_kept_is_counted(make):
    losses = Counter()
    long = "Start " + "x" * MAX_MESSAGE_CHARS + " why?"
    (kept,) = transcripts([make("a"), make("b", "Hello?"), make("c", long, "So\0.\ud800", "And?")], losses)
    (turn,) = kept.turns
    assert (turn.question[:5], turn.question[-4:], turn.answer) == ("Start", "why?", "So.\ufffd")
    assert len(turn.question) <= MAX_MESSAGE_CHARS
    assert losses == {"empty": 2, "shortened": 1, "unanswered": 1}


def test_turns_keep_their_order_whatever_their_times_say():
    chat = chatgpt("c", *"abcdefgh")
    for name, moment in {"2": None, "3": None, "4": START - 500, "6": 9e9, "7": "soon"}.items():
        chat["mapping"][name]["message"]["create_time"] = moment
    times = [turn.created_at.timestamp() for turn in transcripts([chat])[0].turns]
    assert times == sorted(set(times))
    assert START == times[0] > times[-1] - 1


@pytest.mark.parametrize("make", MAKERS)
def test_no_odd_value_fails_a_file(make):
    chance = random.Random(1)
    odd = [None, True, -1, 1e300, float("nan"), "", "\ud800", [], [[]], [None], {}, {"text": {}}]

    def spoiled(value):
        if chance.random() < 0.08:
            return chance.choice(odd)
        if isinstance(value, dict):
            return {name: spoiled(item) for name, item in value.items()}
        return list(map(spoiled, value)) if isinstance(value, list) else value

    file = [*(spoiled(make(str(n), *ZIP, *ZIP)) for n in range(300)), make("sound", *ZIP)]
    assert transcripts(file)[-1].turns[0][1:3] == ZIP


def test_a_record_that_is_read_in_parts_is_the_same(monkeypatch):
    monkeypatch.setattr(loose_json, "WINDOW_CHARS", 16)
    chance = random.Random(2)

    def value(depth):
        if depth < 4 and chance.random() < 0.7:
            items = [value(depth + 1) for _ in range(chance.randrange(4))]
            return chance.choice([items, {f'k"{n}': item for n, item in enumerate(items)}])
        return chance.choice([None, 1.5, "".join(chance.choices('a"\\\n]}é😀', k=chance.randrange(40)))])

    records = [value(0) for _ in range(100)]
    assert list(loose_json.LooseJson(FileText(in_pieces(as_bytes(records), 7)).whole()).records()) == records


def test_a_huge_conversation_is_read_in_little_memory_and_costs_no_other(monkeypatch):
    monkeypatch.setattr(loose_json, "WINDOW_CHARS", 20_000)
    monkeypatch.setattr(loose_json, "MAX_KEPT_BYTES", 200_000)
    monkeypatch.setattr(loose_json, "_TEXT_CHARS", 20_000)
    pictured = open_webui("pictured", *ZIP)
    pictured["chat"]["history"]["messages"]["0"]["files"] = [
        {"url": "data:image/png;base64," + "A" * 4_000_000}
    ]
    deep = b'{"mapping": {}, "a": ' + b"[" * 3000 + b"]" * 3000 + b"}"
    file = as_bytes([pictured, chatgpt("long", *["word " * 1000] * 600, title="Long")]) + deep
    tracemalloc.start()
    try:
        found = [(chat.id, len(chat.messages), is_cut) for _, chat, is_cut in chats_in(in_pieces(file))]
        assert tracemalloc.get_traced_memory()[1] < 1_500_000
    finally:
        tracemalloc.stop()
    assert [(name, is_cut) for name, _, is_cut in found] == [("pictured", False), ("long", True), ("", False)]
    assert found[0][1] == 2
    assert 20 < found[1][1] < 600


def test_a_file_that_ends_early_is_refused_with_its_place():
    file = as_bytes([chatgpt("c", *ZIP)])
    for end in range(1, len(file), 7):
        with pytest.raises(InvalidError, match="is not JSON"):
            transcripts(file[:end])


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ([None, {}, chatgpt("c")], "ChatGPT"),
        (json.dumps(claude("c")).encode("utf-16"), "Claude"),
        ([{"title": "Old", "messages": []}], "Open WebUI"),
        ([{"history": {}, "Question": "Why?"}], "Meno"),
        ({"conversations": [], "exchanges": []}, "Meno"),
        ([{"id": "s", "conversation_id": "c", "title": "Shared"}], None),
        (b"{\xff", None),
    ],
    ids=range(7),
)
def test_a_format_is_known_by_its_fields(content, expected):
    assert format_of([as_bytes(content)]) == expected


@pytest.mark.parametrize(
    ("question", "answer", "language"),
    [
        ("Sort it", "```bash\nnpm i x\n```\n```js\nxs.sort()\n```", "javascript"),
        ("Why?\nSystem.out.println(x);", "It is null.", "java"),
        ("A button", "```html\n<a>\n```\n```css\na {}\n```\n```javascript\nf()\n```", "javascript"),
        ("Put this in Rust:\n```\nprint(1)\n```", "```rust\nfn main() {}\n```", "rust"),
        ("Pipes?", "```elixir\na |> b\n```", "elixir"),
        ("What is a slice in go?", "A view of an array.", "go"),
        ("Go on, what is a C++ template?", "A pattern for types.", "cpp"),
        ("How do I merge in pandas?", "With merge.", "python"),
        ("Undo a commit", "```bash\ngit reset HEAD~\n```", None),
        ("Go on: what is a loop?", "Sure! Go through each item.", None),
        (*ZIP, None),
    ],
)
def test_a_conversation_has_the_language_that_its_learner_will_ask_in(question, answer, language):
    turns = [(question, answer)]
    assert (language_of_code("", turns) or language_named("", turns)) == language
