import itertools
import random

import pytest

from kirto.engine.dmn import load
from kirto.engine.dmn.analysis import analyse
from kirto.engine.feel import evaluate
from kirto.engine.values import normalize
from tests.support.dmn import decision, definitions, table


def compiled(*arguments, **options):
    return load(definitions(decision("d", table(*arguments, **options)))).find("d")


RULES = ("x -> y", "> 0 -> 20", "> 1 -> 30", "> 2 -> 10")


@pytest.mark.parametrize(
    ("policy", "output", "matched", "without_a_match"),
    [
        ("FIRST", 20, (1,), None),
        ("PRIORITY", 30, (2,), None),
        ("RULE ORDER", [20, 30, 10], (1, 2, 3), []),
        ("OUTPUT ORDER", [30, 10, 20], (2, 3, 1), []),
        ("COLLECT", [20, 30, 10], (1, 2, 3), []),
        ("COLLECT/SUM", 60, (1, 2, 3), None),
        ("COLLECT/COUNT", 3, (1, 2, 3), 0),
        ("COLLECT/MIN", 10, (1, 2, 3), None),
        ("COLLECT/MAX", 30, (1, 2, 3), None),
    ],
)
def test_hit_policies(policy, output, matched, without_a_match):
    subject = compiled(*RULES, policy=policy, allowed={"y": "30, 10, 20"})
    result = subject.evaluate(normalize({"x": 5}))
    assert (result.output, result.decisions[0].matched, result.failures) == (output, matched, [])
    assert subject.evaluate(normalize({"x": 0})).output == without_a_match


@pytest.mark.parametrize("policy", ["UNIQUE", "ANY"])
def test_a_broken_hit_policy_is_null_and_names_the_rules(policy):
    result = compiled(*RULES, policy=policy).evaluate(normalize({"x": 2}))
    assert result.output is None
    assert result.failures[0].code == "DECISION_HIT_POLICY"
    assert "rules 1 and 2" in result.failures[0].message


def test_defaults_apply_when_nothing_matches():
    subject = compiled("x -> a | b", "1 -> 1 | 2", defaults={"a": "x * 2"})
    assert subject.evaluate(normalize({"x": 4})).output == {"a": 8, "b": None}


def test_values_outside_a_columns_list_are_named():
    subject = compiled("tier -> y", '- -> "huge"', allowed={"tier": '"gold"', "y": '"big"'})
    assert "'tier' is \"tin\"" in subject.evaluate({"tier": "tin"}).failures[0].message
    assert 'rule 1 gives "huge"' in subject.evaluate({"tier": "gold"}).failures[0].message


def test_a_date_column_reads_json_text():
    subject = compiled("due: date -> late", '< date("2030-01-31") -> true')
    assert subject.evaluate({"due": "2030-01-30"}).output is True


def test_the_index_agrees_with_trying_every_entry():
    chance = random.Random(6)
    pools = (
        ["-1", "0", "2.5", "7"],
        ['"a"', '"b"', '"c"'],
        ["true", "false"],
        ['date("2030-01-01")', '@"2030-01-05"'],
    )
    probes = [*itertools.chain(*pools), "1", "9", '"ab"', '@"2030-01-03"', "null", "[7]"]

    def test(pool):
        a, b = chance.choices(pool if chance.random() < 0.9 else probes, k=2)
        forms = [
            a,
            a,
            f"< {a}",
            f"<= {a}",
            f"> {a}",
            f">= {a}",
            f"!= {a}",
            f"[{a}..{b})",
            f"({a}..{b}]",
            f"? = {a}",
        ]
        return chance.choice(forms)

    for pool in pools * 5:
        entries = [
            (", ".join(test(pool) for _ in range(chance.randint(1, 3))), chance.random() < 0.3)
            for _ in range(25)
        ]
        rules = [f"{f'not({text})' if negated else text} -> 1" for text, negated in entries]
        subject = compiled("x -> y", *rules, policy="COLLECT")
        for probe in probes:
            verdicts = evaluate("[" + ", ".join(f"{probe} in ({text})" for text, _ in entries) + "]")
            expected = tuple(
                n for n, (_, negated) in enumerate(entries, 1) if verdicts[n - 1] is (not negated)
            )
            assert subject.evaluate({"x": evaluate(probe)}).decisions[0].matched == expected, (probe, rules)


def findings(*arguments, **options):
    return [finding.message for finding in analyse(compiled(*arguments, **options).table)]


def test_overlaps_and_gaps_come_with_the_inputs_that_show_them():
    rules = ('<= 100 | "gold" -> 1', '[100..200) | "gold" -> 2', '> 300 | "gold" -> 3', '- | "silver" -> 4')
    assert findings("amount | tier -> y", *rules, allowed={"tier": '"gold", "silver"'}) == [
        'Rules 1 and 2 both match when amount is 100 and tier is "gold".',
        'No rule matches when amount is in [200..300] and tier is "gold".',
    ]


@pytest.mark.parametrize(
    ("columns", "rules", "options", "expected"),
    [
        ("x -> y", ["< 1 -> 1", ">= 1 -> 2"], {}, []),
        ("x -> y", ["true -> 1", "false -> 2"], {}, []),
        ("x | z -> y", ["< 1 | true -> 1", ">= 1 | true -> 2"], {}, ["No rule matches when z is false."]),
        ("x -> y", ["true -> 1"], {}, ["No rule matches when x is false."]),
        ("x -> y", ['"a" -> 1'], {}, ["No rule matches when x is any other text."]),
        ("x -> y", ['"a" -> 1'], {"defaults": {"y": "0"}}, []),
        ("x -> y", ["<= 1 -> 1", ">= 2 -> 2"], {}, ["No rule matches when x is in (1..2)."]),
        ("x: integer -> y", ["<= 1 -> 1", ">= 2 -> 2"], {}, []),
        ("x -> y", ['<= @"2030-01-01" -> 1', '>= @"2030-01-02" -> 2'], {}, []),
        ("x -> y", ["< limit -> 1", "> 5 -> 2"], {}, []),
        ("x -> y", ["- -> 1", "> 5 -> 2"], {"policy": "FIRST"}, []),
        ("x -> y", ["- -> 1", "> 5 -> 1"], {"policy": "ANY"}, []),
        ("x -> y", ["- -> 1", "> 5 -> 2"], {"policy": "ANY"}, ["Rules 1 and 2 both match when x is > 5."]),
    ],
)
def test_only_what_is_certain_is_reported(columns, rules, options, expected):
    assert findings(columns, *rules, **options) == expected
