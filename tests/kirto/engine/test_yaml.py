from decimal import Decimal

import pytest

from kirto.engine import yaml
from kirto.engine.documents import Unreadable

TEXTS = ["NO", "on", "yes", "007", "0x1F", "1_000", "12:30", "=", ".inf", "2030-01-31"]


def test_only_what_json_has_is_more_than_text():
    read = yaml.read(f"\ufeffon: [{', '.join(TEXTS)}]\r\n200: [True, 0.10, 1e3, 5, ~]".encode()).data
    assert read == {"on": TEXTS, "200": [True, Decimal("0.10"), 1000, 5, None]}


def test_what_is_written_is_read_back():
    texts = [*TEXTS, "true", "tRuE", "1e3", "", " a", "a: b\n c ", "null", "<<", "é\x85\0", "x " * 99]
    data = {
        "z": dict(zip(texts, texts, strict=True)),
        "a": [Decimal("1E+3"), Decimal("-0.10"), 7, None, False],
    }
    assert list(yaml.read(yaml.write(data), dates=True).data.items()) == list(data.items())


def test_aliases_and_merges_work():
    assert yaml.read("a: &x {b: 1, c: 2}\nd: {<<: *x, c: 3}").data["d"] == {"b": 1, "c": 3}


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("a: 1\na: 2", 2, "given twice"),
        ("a: &a [*a]", 1, "contains itself"),
        ("a: 1\n---\nb: 2", 3, "one YAML document"),
        ("a:\n\tb: 1", 2, "not valid YAML"),
        (
            "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 10}]\n" for n in range(30)),
            7,
            "limit",
        ),
    ],
)
def test_a_mistake_has_its_line(text, line, cause):
    with pytest.raises(Unreadable, match=cause) as raised:
        yaml.read(text)
    assert raised.value.line == line
