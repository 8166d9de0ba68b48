import csv
import datetime as dt
import io

import pytest
from openpyxl import Workbook, load_workbook

from kirto.engine.dmn.files import File
from kirto.engine.dmn.source import text_of
from kirto.engine.values import normalize
from modeler.decisions.cells import Place, read_cell, type_shown
from modeler.decisions.grid import SheetError, read_grid, write_csv, write_xlsx
from modeler.decisions.sheets import export_rows, import_rows
from modeler.decisions.typed_values import Unclear
from tests.support.dmn import decision, definitions, table

BLANK = definitions(decision("d", table("input: string -> output: string")))
TRICKY = definitions(
    decision(
        "d",
        table(
            "amount: number | tier: string | due -> limit: number | text: string",
            '< 100 | "gold","é, ;" | < date("2030-01-31") -> -5 | "=cmd()"',
            "1,2 | not(null) | - -> -amount * 2 | tier",
            '[1.50..2) | other | @"2030-01-31" -> 1.000 | 5',
            '- | - | - -> 12345678901234567890.5 | "a" +\n"b"',
            "= 3 | - | - ->  | ",
            policy="RULE ORDER",
        ),
    )
)


def imported(name, content, into=BLANK):
    return File(import_rows(File(into), "d", read_grid(name, content))[0])


def entries(file):
    return [
        [text_of(cell) for cell in rule if cell.tag.endswith("Entry")] for rule in file.root.iter("{*}rule")
    ]


def workbook(rows, merge=None):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    if merge:
        book.active.merge_cells(merge)
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("into", [BLANK, TRICKY], ids=["another table", "the same table"])
@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
def test_a_table_comes_back_as_it_left(name, into):
    rows = export_rows(File(TRICKY), "d")
    back = imported(name, write_csv(rows) if name == "t.csv" else write_xlsx(rows, "a/b"), into)
    assert entries(back) == entries(File(TRICKY))
    assert back.alone.find("d").table.policy == "RULE ORDER"
    assert back.alone.problems == []


def test_exported_text_is_never_a_formula():
    rows = [["=1+1", "+1", "-a", "@x", "'=2", "-5"]]
    assert next(csv.reader(io.StringIO(write_csv(rows).decode("utf-8-sig")))) == [
        *("'=1+1", "'+1", "'-a", "'@x", "''=2", "-5")
    ]
    assert read_grid("t.csv", write_csv(rows)).rows[1] == rows[0]
    cells = load_workbook(io.BytesIO(write_xlsx(rows, "t"))).active[1]
    assert [cell.data_type for cell in cells] == ["s"] * 5 + ["n"]


CLEAN = [['"gold"', "< 100", "true", "0.15"], ['"Crème"', ">= 1000.5", "-", "1200.5"]]


@pytest.mark.parametrize(
    "text",
    [
        "Tier,Amount,Member,Rate\ngold,< 100,true,0.15\nCrème,>= 1000.5,-,1200.5\n",
        "\ufeffTier,Amount,Member,Rate,,\r\n gold ,< 100,TRUE,15%,,\r\n"
        ',,,\r\n“Crème”,"≥\xa01,000.5",,"$1,200.5"',
        "Tier;Amount;Member;Rate\rgold;< 100;True;0,15\rCrème;>= 1.000,5;–;1.200,5 €\r",
        "Our rates\nTier;Amount;Member;Rate\ngold;< 100;true;0.15\nCrème;>= 1000.5;;1200.5\n",
        "sep=;\n#;Tier;Amount;Member;Rate;Notes\n1;gold;< 100;true;0.15;why\n2;Crème;>= 1000.5;;1200.5\n",
        "Tier\tAmount\tMember\tRate\ngold\t< 100\ttrue\t0.15\nCrème\t>= 1000.5\t\t1 200.5\n",
    ],
)
def test_csv_as_people_save_it(text):
    file = imported("Rates.CSV", text.encode())
    assert entries(file) == CLEAN
    assert file.alone.find("d").evaluate(
        normalize({"Tier": "gold", "Amount": 5, "Member": True})
    ).output == normalize(0.15)


def test_a_workbook_as_people_make_it():
    rows = [
        ["Rates for 2030"],
        [],
        [None, "Tier", "From", "Open", "Rate"],
        [None, "gold", dt.datetime(2030, 1, 31), True, 0.1 + 0.2],  # noqa: DTZ001
        [None, None, "> 2030-01-31", False, 5],
    ]
    assert entries(imported("t.xlsx", workbook(rows, merge="B4:B5"))) == [
        ['"gold"', 'date("2030-01-31")', "true", "0.3"],
        ['"gold"', '> date("2030-01-31")', "false", "5"],
    ]


def test_in_a_workbook_only_typed_text_may_have_a_point_for_thousands():
    assert entries(imported("t.xlsx", workbook([["a", "b"], ["> 1.125", 1.125]]))) == [["> 1.125", "1.125"]]
    with pytest.raises(SheetError) as raised:
        imported("t.xlsx", workbook([["a", "b"], [">= 1.200", 1]]))
    assert raised.value.cells == ["A2: '1.200' is not clear; write 1.2 or 1200."]


def test_a_letter_is_a_hit_policy_only_above_rule_numbers():
    assert imported("t.csv", b"F,x,y\n1,5,6\n2,7,8\n").alone.find("d").table.policy == "FIRST"
    assert entries(imported("t.csv", b"F,x,y\n9,5,6\n")) == [["9", "5", "6"]]


def test_headings_find_the_tables_own_columns():
    into = definitions(decision("d", table("order.zip: string -> zone: number", '"1" -> 1')))
    file = imported("t.csv", b"Zone,ORDER.ZIP\n7,01234\n8,12345\n", into)
    assert entries(file) == [['"01234"', "7"], ['"12345"', "8"]]
    assert file.alone.find("d").evaluate({"order": {"zip": "01234"}}).output == 7


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('a,b\n"1,5",1', "A2: '1,5' is not clear; write 1.5 or 1, 5"),
        ("a,b\nx,1\ny,2\nTotal,9", "A4: 'Total' may be a total or a rule"),
        ("a,b\nx,1\nPrices include tax", "A3: 'Prices include tax' may be a remark"),
        ("Min age,Max age,b\n1,5,1", "B1: 'Min age' and 'Max age' may be the two ends of a range"),
        ("< 5,1\n>= 5,2", "A1: expected a heading"),
        ("a,b\n1,(50)", "B2: '(50)' may be a negative amount"),
        ("a,b\n31-Jan-30,1", "A2: '31-Jan-30' has no century"),
        ("a,b\n30.02.2030,1", "A2: '30.02.2030' is not a date"),
        ("a,b\nx,1\nAny,2", "A3: 'Any' may be text or match anything"),
        ("a,b\nnot gold,1", "A2: 'not gold' may be text or its opposite"),
        ("a,b\n> 1 and > 2,1", "A2: expected a lower and an upper bound"),
        ('a,b\n1,"1,000"', "B2: '1,000' is not clear; write 1000 or 1"),
        ("a;b\n1;1.000", "B2: '1.000' is not clear"),
        ("a;b\n1;1.125", "B2: '1.125' is not clear; write 1.1250 or 1125"),
        ("a,b\n\n01/02/2030,1", "A3: '01/02/2030' may have its day or its month first"),
        ("a,b\n100-200,1", "A2: '100-200' may be a range or a subtraction"),
        ('a,b\n"gold, silver",1', "A2: 'gold, silver' may be one text or several"),
        ("a,b\n1,1\nn/a,2", "A3: 'n/a' is a string, but A2 is a number"),
        ("a,b (string)\n1,a", "B2: 'a' may be text or use a variable"),
        ("a,b\n1,#N/A", "B2: the spreadsheet shows the error"),
        ("a,b\n[1..,1", "A2: '[1..' cannot be read"),
        ("Exported by the shop\nSee the next sheet", "A1: expected the headings of a table"),
        ("a;b\n9:00-17:00;1", "A2: '9:00-17:00' may be a range"),
        ("a;b\n> 100, < 500;1", "may be a range, or either test"),
        ('a,b\n">= 100; < 500",1', "may be a range, or either test"),
        ("a,b\n>500 and <100,1", "no value is from 500 up to 100"),
        ("a,b\ngold,1\nall,2", "A3: 'all' may be text or match anything"),
        ("a,b\n1,2,3", "C1: the column has cells but no heading"),
        ("a,Output: b,c\n1,2,3", "C1: start 'c' with"),
    ],
)
def test_an_ambiguous_cell_is_named(text, message):
    with pytest.raises(SheetError) as raised:
        imported("t.csv", text.encode())
    assert message in raised.value.cells[0]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "a,b\nCrème,1".encode("cp1252"), "Line 2 is not UTF-8"),
        ("t.csv", b"", "empty"),
        ("t.csv", b"a,b\n" + b"1,2\n" * 10_001, "at most 10,000 rules"),
        ("t.xls", b"", "Expected an .xlsx"),
        ("t.xlsx", b"a,b", "cannot be read as an .xlsx"),
        ("t.xlsx", workbook([["a", "b"], [1, "=A2*2"]]), "B2: the formula has no saved result"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_says_why(name, content, message):
    with pytest.raises(SheetError) as raised:
        imported(name, content)
    assert message in f"{raised.value} {raised.value.cells}"


@pytest.mark.parametrize("code", ["P1", "P2W", "P1Y2D"])
def test_a_code_that_only_looks_like_a_duration_is_text(code):
    assert type_shown(code, Place(tests=True, type="")) == "string"
    with pytest.raises(Unclear, match=code):
        read_cell(code, Place(tests=True, type="dayTimeDuration"))


@pytest.mark.parametrize(
    ("cell", "type", "entry"),
    [
        ("> P1DT2H", "dayTimeDuration", '> duration("P1DT2H")'),
        ("PT1.5S", "dayTimeDuration", 'duration("PT1.5S")'),
        ("[P6M..P1Y]", "yearMonthDuration", '[duration("P6M")..duration("P1Y")]'),
    ],
)
def test_durations_need_no_quotes(cell, type, entry):
    assert type_shown(cell, Place(tests=True, type="")) == type
    assert read_cell(cell, Place(tests=True, type=type)) == entry


DAY = 'date("2030-01-31")'


@pytest.mark.parametrize(
    ("cells", "read"),
    [
        (
            ">= 100 and < 500|<500 AND >100|>= 1,5 & <= 2|< 1 or > 9",
            "[100..500)|(100..500)|[1.5..2]|< 1, > 9",
        ),
        ("12,75|>= 1000,50|1.000|[0,5..1,5]|1, 2", "12.75|>= 1000.50|1000|[0.5..1.5]|1, 2"),
        ("1.20050E+03|1,5E-02|.5|-$5|5 EUR|[10%..20%)", "1200.50|0.015|0.5|-5|5|[0.10..0.20)"),
        ("500+|up to 5|over 7|between 1 and 2|1..3|any", ">= 500|<= 5|> 7|[1..2]|[1..3]|-"),
        ("31 Jan 2030|2030/01/31|31.01.2030|January 31, 2030|1/31/2030|31-Jan-2030", "|".join([DAY] * 6)),
        ("31/01/2030|01/02/2030|before 31.1.2030", f'{DAY}|date("2030-02-01")|< {DAY}'),
        (
            "2030-01-31|31.01.2030 9:05",
            'date and time("2030-01-31T00:00:00")|date and time("2030-01-31T09:05:00")',
        ),
        ("9:00|< 2:30 PM", 'time("09:00:00")|< time("14:30:00")'),
        ("P1|P2|P1D", '"P1"|"P2"|"P1D"'),
        ("SE|NO|A1|100", '"SE"|"NO"|"A1"|"100"'),
        ("1,00,000|12,50,000.50", "100000|1250000.50"),
        ("–6|< –7|５|-5..5|no more than 9", "-6|< -7|5|[-5..5]|<= 9"),
        ("01234|12345|99999", '"01234"|"12345"|"99999"'),
        ("gold\u200b|silver", '"gold"|"silver"'),
        ("< 1, > 5|3", "< 1, > 5|3"),
        ("Yes|no|WAHR", "true|false|true"),
    ],
)
def test_a_column_as_people_type_it(cells, read):
    text = "a;b\n" + "".join(f"{cell};1\n" for cell in cells.split("|"))
    assert [rule[0] for rule in entries(imported("t.csv", text.encode()))] == read.split("|")


def test_headings_are_names_and_a_total_is_no_rule():
    names = ["Customer-type", "Age (years)", "Terms and conditions", "Price/kg"]
    text = f"Exported,today\n{','.join(names)},Fee\nx,1,true,1,5\ny,2,true,1,7\nTotal,,,,12\n"
    read = import_rows(File(BLANK), "d", read_grid("t.csv", text.encode()))
    assert (read.rules, read.notes) == (2, ["Row 5 is a total, and was left out."])
    given = normalize(dict(zip(names, ["y", 2, True, 1], strict=True)))
    assert File(read.content).alone.find("d").evaluate(given).output == 7


def test_the_person_who_imports_can_choose_each_columns_role_and_type():
    grid = read_grid("t.csv", b"Zip,Owner,Zone,Days\n10115,Ann,7,2\n")
    read = import_rows(File(BLANK), "d", grid, ["input", "skip", "output", "output"], ["string", "", "", ""])
    assert File(read.content).alone.find("d").evaluate({"Zip": "10115"}).output == {"Zone": 7, "Days": 2}


def test_an_edited_export_keeps_its_numbers_values_and_default():
    settings = {"allowed": {"risk": '"high", "low"'}, "defaults": {"rate": "0.5"}, "policy": "PRIORITY"}
    rules = table(
        "a-b -> risk: string | rate: string", '> 0 -> "low" | 0.1', '> 5 -> "high" | 0.2', **settings
    )
    edited = write_csv(export_rows(File(definitions(decision("d", rules))), "d")).replace(b",0.2,", b",0.25,")
    back = imported("t.csv", edited).alone.find("d")
    assert back.evaluate(normalize({"a": 9, "b": 1})).output == normalize({"risk": "high", "rate": 0.25})
    assert back.evaluate(normalize({"a": 1, "b": 9})).output["rate"] == normalize(0.5)
