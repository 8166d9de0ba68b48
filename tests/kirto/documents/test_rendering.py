"""`document:render`."""

from decimal import Decimal as D
from io import BytesIO

import pytest
from pypdf import PdfReader

from kirto.documents.rendering.blocks import blocks_of
from kirto.documents.rendering.templates import Filled
from kirto.files.errors import Unreadable
from tests.support.checking import problems
from tests.support.files import value_of
from tests.support.one_task import BOUNDARY, PROCESS, OneTask

ADVICE = """
{{ logo | width(20) }}

# Remittance advice

Dear **{{ payee.name }}**,

| Invoice | Note | Amount |
| --- | --- | --: |
{% for line in payee.items %}
| {{ line.id }} | {{ line.note }} | {{ line.amount | decimals(2, ",", ".") }} |
{% endfor %}
| **Total** | | **{{ payee.items | sum(attribute="amount") | decimals }}** |

\\newpage

1. Paid on {{ paid }}
"""
# One grey pixel.
LOGO = bytes.fromhex(
    "89504e470d0a1a0a0000000d49484452000000010000000108000000003a7e9b55"
    "0000000a49444154789c636800000082008177cd72b60000000049454e44ae426082"
)
MARKUP = '| **a** #read("/x") {{ 7*7 }} <b> $x$'


def test_a_letter_has_a_table_over_several_pages_and_several_scripts():
    lines = [{"id": f"{n:05}", "note": "Paper", "amount": D("1000.005")} for n in range(60)]
    lines[0]["note"], lines[1]["note"] = MARKUP, "X" * 200
    name = "Zoë Иванова Παπάς"
    inputs = {
        "template": ADVICE,
        "data": '={payee: payee, logo: logo, paid: date("2030-01-31")}',
        "name": "Advice ${n}",
    }
    variables = {"payee": {"name": name, "items": lines}, "n": 7}
    case = OneTask("document:render", inputs, variables=variables, attached={"logo": ("logo.png", LOGO)})
    assert not case.call().writes
    file = case.run().result["file"]
    assert (file["name"], file["type"]) == ("Advice 7.pdf", "application/pdf")
    pages = PdfReader(BytesIO(case.content(file))).pages
    texts = [" ".join(page.extract_text().split()) for page in pages]
    assert len(pages) >= 3 and len(pages[0].images) == 1
    assert name.replace(" ", "") in texts[0].replace(" ", "") and MARKUP in texts[0]
    assert "Invoice Note Amount" in texts[1] and "00059 Paper 1.000,01 Total 60,000.30" in texts[-2]
    assert "Paid on 2030-01-31" in texts[-1]


def test_a_character_that_no_font_has_is_an_error_and_not_a_box():
    case = OneTask("document:render", {"template": "A \U0003fff0"})
    failed = case.attempt()
    assert (failed.code, failed.business) == ("FONT_MISSING", True) and "fonts-noto-cjk" in failed.message


def test_a_value_makes_no_markup():
    value = "# a\n\n- b\n\\newpage\n![c](d)"
    (paragraph,) = blocks_of(Filled("{{ v }}", {"v": value}), {})
    assert (paragraph["kind"], "".join(paragraph["body"])) == ("paragraph", value)


@pytest.mark.parametrize(
    ("template", "said"),
    [
        ("{{ order.totl }}", "no field 'totl'"),
        ("{{ nobody }}", "'nobody' is undefined"),
        ("{{ order }}", "cannot be printed whole"),
        ("a\n{% for %}", "line 2"),
        ("{{ order.total.__class__ }}", "no field '__class__'"),
        ("{% include 'other.md' %}", "no loader"),
        ("![logo](logo.png)", "fetches nothing"),
        ("{{ scan }}", "not a PNG or JPEG"),
    ],
)
def test_a_mistake_in_a_template_is_named(template, said):
    with pytest.raises(Unreadable, match=said) as raised:
        blocks_of(Filled(template, {"order": {"total": D(1)}, "scan": value_of(b"")}), {})
    assert raised.value.code == "TEMPLATE_INVALID"


def test_the_checker_knows_a_templates_names_an_invoices_fields_and_the_errors():
    def said(type, inputs, boundary=""):
        process = PROCESS.format(type=type, inputs=inputs, mappings="", boundary=boundary)
        return " ".join(each.message for each in problems({"p.bpmn": process.encode()}))

    given = '<kirto:input name="template" value="{}"/><kirto:input name="data" value="={{name: 1}}"/>'
    assert "reads 'nme'" in said("document:render", given.format("{{ nme }}"))
    assert "no filter 'money'" in said("document:render", given.format("{{ name | money }}"))
    assert "template" not in said("document:render", given.format("{% for a in name %}{{ a }}{% endfor %}"))
    reads = '<kirto:input name="file" value="=given"/><kirto:output name="sum" source="invoice.payble"/>'
    found = said("document:read", reads, BOUNDARY.format("FILE_NO_DAT"))
    assert "payable" in found and "FILE_NO_DATA" in found
