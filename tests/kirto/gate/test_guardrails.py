import json
import re
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kirto.gate import bodies, sse
from kirto.gate.config.policy import compile_policy
from kirto.gate.doors.model_apis import ChatCompletions, Messages, Responses
from kirto.gate.guardrails.screen import Screen
from kirto.gate.guardrails.streams import StreamScreen
from kirto.gate.refusals import Refusal

EVERYTHING = """
guardrails:
  - name: all
    detect: [email, phone, card, iban, credential]
    phone_regions: [GB]
    patterns: ['EMP-[0-9]{4}', 'say "\\w+"']
    longest_match: 20
    words: [Project Blue, Project Bluebird, 青鳥]
    action: %s
    %s
"""
RESTORING = compile_policy((EVERYTHING % ("rewrite", "")).encode())
MASKING = compile_policy((EVERYTHING % ("rewrite", "directions: [request, reply]")).encode())
BLOCKING = compile_policy((EVERYTHING % ("block", "")).encode())
PRIVATE_KEY = "-----BEGIN PRIVATE KEY-----\nTm90IGEga2V5\n-----END PRIVATE KEY-----"


def screen(policy=RESTORING):
    return Screen(policy.regimes[""].guards["model"], b"secret", "key k")


def shapes(text):
    return re.sub(r"_[a-z2-7]{12}\]", "]", screen().text(text, "request"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Mail <ada.o'neil+x@mail.example.co.uk>, or 'zoë@exämple.de'.", "Mail <[EMAIL]>, or '[EMAIL]'."),
        ("请联系ada@example.com谢谢", "请联系[EMAIL]谢谢"),
        (
            "+44 20 7946 0958 12 times, +1 (415) 555-0132 or +14155550132.",
            "[PHONE] 12 times, [PHONE] or [PHONE].",
        ),
        ("(415) 555-0132, 415.555.0132 and 020 7946 0958", "[PHONE], [PHONE] and [PHONE]"),
        ("4111 1111 1111 1111 123, 4111-1111-1111-1111, 378282246310005", "[CARD] 123, [CARD], [CARD]"),
        ("2024 4111\u00a01111\u00a01111\u00a01111", "2024 [CARD]"),
        ("DE89 3704 0044 0532 0130 00 and gb82west12345698765432 please", "[IBAN] and [IBAN] please"),
        (f"key=sk-{'a1' * 15}; {PRIVATE_KEY}.", "key=[CREDENTIAL]; [CREDENTIAL]."),
        (
            "EMP-1234 on project\nBLUEBIRD, Project Blue, 這是青鳥啊",
            "[PATTERN] on [WORD], [WORD], 這是[WORD]啊",
        ),
        ('{"a": "x\\nada\\u0040example.com", "b": 4111111111111111}', '{"a": "x\\n[EMAIL]", "b": "[CARD]"}'),
    ],
)
def test_identifiers_are_found_as_people_write_them(text, expected):
    assert shapes(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Order 4111111111111112 of 2026-12-25 10:30 for 1,299.00 at 1766688000000",
        "react@18.2.0, @ada and 192.168.100.200, pi is 3.4111111111111111",
        "DE89 3704 0044 0532 0130 01, +1000000 points, Project Blueprint, risk-assessment-for-the-quarter",
    ],
)
def test_look_alikes_are_left_alone(text):
    assert shapes(text) == text


def test_every_text_is_read_but_protocol_and_signed_thinking_stay():
    address = "ada@example.com"
    thinking = {"type": "thinking", "thinking": "grace@example.com", "signature": "EMP-1234"}
    document = {
        "model": "EMP-1234",
        "system": [{"type": "text", "text": address}],
        "a_field_from_next_year": address,
        "messages": [
            {"content": [dict(thinking), {"type": "tool_use", "input": {"id": address, address: 1}}]},
            {"content": [{"type": "tool_result", "content": [{"type": "text", "text": address}]}]},
            {
                "content": [
                    {
                        "type": "document",
                        "source": {"type": "text", "media_type": "text/plain", "data": address},
                    }
                ]
            },
        ],
    }
    assert screen().document(document, "request")
    assert address not in json.dumps(document)
    assert (document["model"], document["messages"][0]["content"][0]) == ("EMP-1234", thinking)


def chat_events(pieces):
    deltas = [{"tool_calls": [{"index": 0, "function": {"arguments": piece}}]} for piece in pieces]
    return [
        *({"choices": [{"index": 0, "delta": d}]} for d in deltas),
        {"choices": [{"finish_reason": "stop"}]},
    ]


def text_events(pieces):
    return [{"choices": [{"index": 0, "delta": {"content": piece}}]} for piece in pieces]


def message_events(pieces):
    deltas = [{"type": "content_block_delta", "index": 0, "delta": {"text": piece}} for piece in pieces]
    return [*deltas, {"type": "content_block_stop", "index": 0}]


def response_events(pieces):
    deltas = [{"type": "response.output_text.delta", "delta": piece} for piece in pieces]
    return [*deltas, {"type": "response.output_text.done", "text": "".join(pieces)}]


def wire(documents, newline=b"\n"):
    return b"".join(b"data: " + json.dumps(d, ensure_ascii=False).encode() + newline * 2 for d in documents)


def relay(used, api, chunks, out):
    splitter, guard = sse.Splitter(), StreamScreen(used, api.lanes)
    for chunk in chunks:
        for event in splitter.feed(chunk):
            out += guard.feed(event, bodies.load(sse.data_of(event)))
    assert not splitter.rest
    out += guard.finish()
    return bytes(out)


def text_of(api, stream):
    documents = [json.loads(sse.data_of(event)) for event in sse.Splitter().feed(bytes(stream))]
    return "".join(delta.owner[delta.key] for document in documents for delta in api.lanes(document)[0])


def cut(text, places):
    borders = [0, *sorted(place % (len(text) + 1) for place in places), len(text)]
    return [text[start:end] for start, end in pairwise(borders)]


SENT = ["ada@example.com", 'say "hello"', PRIVATE_KEY]
PLACEHOLDERS = [screen().text(value, "request") for value in SENT]
FRESH = [
    "grace@example.org",
    "+44 20 7946 0958",
    "4111 1111 1111 1111",
    "DE89 3704 0044 0532 0130 00",
    "EMP-1234",
]
FRESH += ["project bluebird", "青鳥", f"Bearer {'x' * 24}", PRIVATE_KEY.replace("Tm", "Qm")]
NOISE = ["[", "[EMAIL_", "]", "é😀", "E", "12", "\\", '"', "Project", "a@b", PLACEHOLDERS[0][1:-1]]
texts = st.lists(
    st.tuples(st.sampled_from(PLACEHOLDERS + FRESH + NOISE), st.sampled_from([" ", ", ", "\n", "; "])),
    max_size=6,
).map(lambda words: "".join(word + gap for word, gap in words).strip())
dialects = st.sampled_from(
    [
        (ChatCompletions, chat_events),
        (ChatCompletions, text_events),
        (Messages, message_events),
        (Responses, response_events),
    ]
)


def after_request(policy):
    used = screen(policy)
    for value in SENT:
        used.text(value, "request")
    return used


@settings(max_examples=150, deadline=None, derandomize=True)
@given(texts, dialects, st.sampled_from([RESTORING, MASKING]), st.lists(st.integers(0, 500), max_size=8))
def test_a_stream_says_what_the_whole_reply_would_wherever_its_text_is_cut(text, dialect, policy, places):
    api, events = dialect[0](), dialect[1]
    if events is chat_events:
        text = json.dumps({"note": text})
    expected = after_request(policy).text(text, "reply")
    for pieces in (cut(text, places), list(text)):
        assert (
            text_of(api, relay(after_request(policy), api, [wire(events(pieces))], bytearray())) == expected
        )
    if events is chat_events:
        json.loads(expected)


@settings(max_examples=8, deadline=None, derandomize=True)
@given(texts, dialects, st.sampled_from([b"\n", b"\r\n", b"\r"]))
def test_a_stream_is_the_same_at_whichever_byte_it_is_split(text, dialect, newline):
    api, text = dialect[0](), f"é {PLACEHOLDERS[0]} {text[:30]}"
    stream = wire(dialect[1](cut(text, [7, 15])), newline)
    expected = relay(after_request(RESTORING), api, [stream], bytearray())
    assert text_of(api, expected).startswith("é ada@example.com")
    for at in range(len(stream)):
        assert relay(after_request(RESTORING), api, [stream[:at], stream[at:]], bytearray()) == expected
    assert relay(after_request(RESTORING), api, [bytes([byte]) for byte in stream], bytearray()) == expected


@pytest.mark.parametrize("value", FRESH)
def test_no_part_of_what_is_blocked_gets_out_wherever_it_is_cut(value):
    api, text = ChatCompletions(), f"Here: {value} it is"
    for pieces in [*(cut(text, [at]) for at in range(len(text))), list(text)]:
        out = bytearray()
        with pytest.raises(Refusal):
            relay(screen(BLOCKING), api, [wire(text_events(pieces))], out)
        assert "Here: ".startswith(text_of(api, out))


@pytest.mark.parametrize(
    "policy",
    [RESTORING, compile_policy(b"guardrails: [{name: g, detect: [credential, card], action: block}]")],
)
def test_events_that_need_no_change_leave_at_once_and_as_they_came(policy):
    used = screen(policy)
    used.text(SENT[0], "request")
    guard = StreamScreen(used, ChatCompletions().lanes)
    event = b'id: 1\r\ndata:{"choices" : [{"delta":{"content":"Hello"}}]}\r\n\r\n'
    assert guard.feed(event, bodies.load(sse.data_of(event))) == event
