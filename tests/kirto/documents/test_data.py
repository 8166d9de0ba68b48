"""`document:read`. Most of these call the reader in this process, which is quicker than starting one."""

import datetime as dt
from base64 import b64encode
from decimal import Decimal as D
from io import BytesIO

import pytest
from openpyxl import Workbook
from pypdf import PdfWriter

from kirto.documents.data.formats import value_of
from kirto.engine.values import Date, loads, untag
from kirto.files.errors import Unreadable
from tests.support import files
from tests.support.one_task import OneTask

UBL = f"""<?xml version="1.0" encoding="UTF-8"?>
<Invoice xmlns="urn:oasis:names:specification:ubl:schema:xsd:Invoice-2" xmlns:b="urn:b" xmlns:a="urn:a">
<b:ID>00123</b:ID><b:IssueDate>2030-01-31</b:IssueDate><b:DueDate>2030-03-02+01:00</b:DueDate>
<b:InvoiceTypeCode>380</b:InvoiceTypeCode><b:DocumentCurrencyCode>EUR</b:DocumentCurrencyCode>
<a:AdditionalDocumentReference><a:Attachment><b:EmbeddedDocumentBinaryObject mimeCode="application/pdf"
 filename="copy.pdf">{b64encode(files.PDF).decode()}</b:EmbeddedDocumentBinaryObject></a:Attachment>
</a:AdditionalDocumentReference>
<a:AccountingSupplierParty><a:Party><a:PostalAddress><b:PostalZone>10115</b:PostalZone>
<a:Country><b:IdentificationCode>DE</b:IdentificationCode></a:Country></a:PostalAddress>
<a:PartyTaxScheme><b:CompanyID>201/113</b:CompanyID><a:TaxScheme><b:ID>FC</b:ID></a:TaxScheme></a:PartyTaxScheme>
<a:PartyTaxScheme><b:CompanyID>DE123</b:CompanyID><a:TaxScheme><b:ID>VAT</b:ID></a:TaxScheme></a:PartyTaxScheme>
<a:PartyLegalEntity><b:RegistrationName>Müller &amp; Co</b:RegistrationName></a:PartyLegalEntity>
</a:Party></a:AccountingSupplierParty>
<a:TaxTotal><b:TaxAmount currencyID="SEK">44.00</b:TaxAmount></a:TaxTotal>
<a:TaxTotal><b:TaxAmount currencyID="EUR">3.82</b:TaxAmount></a:TaxTotal>
<a:LegalMonetaryTotal><b:PayableAmount currencyID="EUR">23.92</b:PayableAmount></a:LegalMonetaryTotal>
<a:InvoiceLine><b:ID>1</b:ID><b:InvoicedQuantity unitCode="C62">3</b:InvoicedQuantity>
<b:LineExtensionAmount currencyID="EUR">20.10</b:LineExtensionAmount><a:Item><b:Name>Paper</b:Name></a:Item>
</a:InvoiceLine></Invoice>""".encode()

CII = """<r:CrossIndustryInvoice
 xmlns:r="urn:un:unece:uncefact:data:standard:CrossIndustryInvoice:100" xmlns="urn:m">
<r:ExchangedDocument><ID>00123</ID><TypeCode>380</TypeCode>
<IssueDateTime><DateTimeString format="102">20300131</DateTimeString></IssueDateTime></r:ExchangedDocument>
<r:SupplyChainTradeTransaction><IncludedSupplyChainTradeLineItem>
<AssociatedDocumentLineDocument><LineID>1</LineID></AssociatedDocumentLineDocument>
<SpecifiedTradeProduct><Name>Paper</Name></SpecifiedTradeProduct>
<SpecifiedLineTradeDelivery><BilledQuantity unitCode="C62">3.000</BilledQuantity></SpecifiedLineTradeDelivery>
<SpecifiedLineTradeSettlement><SpecifiedTradeSettlementLineMonetarySummation>
<LineTotalAmount>20.10</LineTotalAmount>
</SpecifiedTradeSettlementLineMonetarySummation></SpecifiedLineTradeSettlement></IncludedSupplyChainTradeLineItem>
<ApplicableHeaderTradeAgreement><SellerTradeParty><Name>Müller &amp; Co</Name>
<PostalTradeAddress><CountryID>DE</CountryID></PostalTradeAddress>
<SpecifiedTaxRegistration><ID schemeID="FC">201/113</ID></SpecifiedTaxRegistration>
<SpecifiedTaxRegistration><ID schemeID="VA">DE123</ID></SpecifiedTaxRegistration>
</SellerTradeParty></ApplicableHeaderTradeAgreement>
<ApplicableHeaderTradeSettlement><InvoiceCurrencyCode>EUR</InvoiceCurrencyCode><SpecifiedTradePaymentTerms>
<DueDateDateTime><DateTimeString format="102">20300302</DateTimeString></DueDateDateTime>
</SpecifiedTradePaymentTerms><SpecifiedTradeSettlementHeaderMonetarySummation>
<TaxTotalAmount currencyID="EUR">3.82</TaxTotalAmount><DuePayableAmount>23.92</DuePayableAmount>
</SpecifiedTradeSettlementHeaderMonetarySummation></ApplicableHeaderTradeSettlement>
</r:SupplyChainTradeTransaction></r:CrossIndustryInvoice>""".encode()


def read(content, type="text/csv", **options):
    return untag(loads(value_of(BytesIO(content), type, options)))


def task(name, content, catches=None, **inputs):
    attached = {"given": (name, content)}
    return OneTask("document:read", {"file": "=given", **inputs}, attached=attached, catches=catches).run()


def pdf(password=None, **attachments):
    writer, written = PdfWriter(), BytesIO()
    writer.add_blank_page(100, 100)
    for name, content in attachments.items():
        writer.add_attachment(name, content)
    if password:
        writer.encrypt(password)
    writer.write(written)
    return written.getvalue()


def workbook(*rows, formats=()):
    book, written = Workbook(), BytesIO()
    for row in rows:
        book.active.append(row)
    for cell, format in dict(formats).items():
        book.active[cell].number_format = format
    book.save(written)
    return written.getvalue()


def test_an_invoice_reads_alike_in_ubl_and_inside_a_factur_x_pdf():
    ubl = task("download", UBL)
    factur_x = task("invoice.pdf", pdf(**{"terms.xml": b"<a/>", "factur-x.xml": CII}))
    invoice = ubl.result["invoice"]
    assert invoice == factur_x.result["invoice"]
    assert [invoice[name] for name in ("number", "due", "tax", "payable", "isCreditNote")] == [
        *("00123", Date(2030, 3, 2), D("3.82"), D("23.92"), False)
    ]
    assert invoice["seller"] == {"name": "Müller & Co", "vatId": "DE123", "country": "DE"}
    assert [(line["id"], line["quantity"], str(line["net"])) for line in invoice["lines"]] == [
        ("1", 3, "20.10")
    ]

    content = ubl.result["content"]
    assert content["LegalMonetaryTotal"] == {"PayableAmount": D("23.92"), "PayableAmount_currencyID": "EUR"}
    assert content["AccountingSupplierParty"]["Party"]["PostalAddress"]["PostalZone"] == "10115"
    assert [line["ID"] for line in content["InvoiceLine"]] == ["1"]
    copy = content["AdditionalDocumentReference"][0]["Attachment"]["EmbeddedDocumentBinaryObject"]
    assert (copy["name"], ubl.content(copy)) == ("copy.pdf", files.PDF)


def test_an_error_is_caught_by_its_name():
    case = task("scan.pdf", pdf(), catches="FILE_NO_DATA")
    assert ([each.element for each in case.tasks], case.incidents) == (["handle"], [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "iso-8859-1"])
def test_any_xml_has_exact_numbers_and_ids_as_text(encoding):
    text = f"""<?xml version="1.0" encoding="{encoding}"?><order id="7"><!-- c --><to>Zoë</to><bin>00123</bin>
    <price currency="EUR">12345678901234567890.10</price><line sku="5" qty="2"/><note/></order>"""
    assert read(text.encode(encoding), "text/plain", asList=["line"])["content"] == {
        "id": "7",
        "to": "Zoë",
        "bin": "00123",
        "price": D("12345678901234567890.10"),
        "price_currency": "EUR",
        "line": [{"sku": "5", "qty": 2}],
        "note": None,
    }


def test_json_keeps_its_digits_and_cannot_forge_a_date():
    content = b'\xef\xbb\xbf{"a": 0.1234567890123456789012, "b": {"$date": "2030-01-01"}}'
    assert read(content, "application/json")["content"] == {
        "a": D("0.1234567890123456789012"),
        "b": {"$date": "2030-01-01"},
    }


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ('Payee,Invoice No,Bin,Amount\nZoë,7,00123,"1,234.50"\n\nAda,8,45,\n'.encode(), {}),
        ("\ufeffPayee;Invoice No;Bin;Amount;\r\nZoë;7;00123;1.234,50;\r\nAda;8;45\r\n;;;\r\n".encode(), {}),
        (
            "sep=|\nPayee|Invoice No|Bin|Amount\nZoë|7|00123|1234.5\nAda|8|45|".encode("cp1252"),
            {"encoding": "cp1252"},
        ),
        (
            "May\nPayee\tInvoice No\tBin\tAmount\nZoë\t7\t00123\t1 234,5\nAda\t8\t45".encode(),
            {"headingRow": 2},
        ),
        (
            workbook(
                ["Payee", "Invoice No", "Bin", "Amount"],
                ["Zoë", 7, 123, 1234.1 + 0.4],
                [],
                ["Ada", 8, "45"],
                formats={"C2": "00000"},
            ),
            {},
        ),
        ("Payee\tInvoice No\tBin\tAmount\r\nZoë\t7\t00123\t1234,5\r\nAda\t8\t45".encode("utf-16"), {}),
        (
            "Payee;Invoice No;Bin;Amount\nZoë;7;00123;1234,5\nAda;8;45".encode("utf-8-sig"),
            {"encoding": "cp1252"},
        ),
    ],
    ids=range(7),
)
def test_a_table_reads_alike_however_it_was_saved(content, options):
    assert read(content, **options)["content"] == [
        {"Payee": "Zoë", "Invoice No": "7", "Bin": "00123", "Amount": D("1234.5")},
        {"Payee": "Ada", "Invoice No": "8", "Bin": "45", "Amount": None},
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_json_reads_alike_however_it_was_saved_and_whatever_its_name(encoding):
    assert read('\r\n{"payee": "Zoë"}'.encode(encoding), "text/plain")["content"] == {"payee": "Zoë"}


def test_the_task_has_the_last_word_on_a_column():
    case = task("a.csv", b"a;b;code\n1.234;5;-007", decimal=",", asText="b", asNumber="code")
    assert case.result["content"] == [{"a": 1234, "b": "5", "code": -7}]


def test_a_workbooks_dates_are_dates():
    assert read(workbook(["Due"], [dt.date(2030, 1, 31)]))["content"] == [{"Due": Date(2030, 1, 31)}]


@pytest.mark.parametrize(
    ("content", "code", "said"),
    [
        (b"", "FILE_UNREADABLE", "is empty"),
        (b"a;b\n1.234;x", "FILE_UNREADABLE", "1.234 in the column 'a', which can be read two ways"),
        (b"a,b\n1,2,50", "FILE_UNREADABLE", "more cells in row 2"),
        (b"a,a\n1,2", "FILE_UNREADABLE", "heading 'a' twice"),
        (b'a,b\n"1,2\n3,4', "FILE_UNREADABLE", "cannot be read as CSV"),
        (b"a\nZo\xeb", "FILE_UNREADABLE", "is not utf-8 text"),
        (b"a\n" + b"1\n" * 200_000, "FILE_TOO_LARGE", "200,000 cells"),
        (b"<a><b></a>", "FILE_UNREADABLE", "not well-formed"),
        (b'<!DOCTYPE a [<!ENTITY e SYSTEM "other.txt">]><a>&e;</a>', "FILE_UNREADABLE", "entities"),
        (UBL.replace(b"23.92", b"23,92"), "FILE_UNREADABLE", "'23,92' in PayableAmount"),
        (workbook(["a"], ["=1+1"]), "FILE_UNREADABLE", "no saved result in cell A2"),
        (workbook(["a"], ["#DIV/0!"]), "FILE_UNREADABLE", "error #DIV/0! in cell A2"),
        (pdf("secret"), "FILE_PASSWORD_PROTECTED", "password"),
        (pdf(**{"a.xml": b"<a/>", "b.xml": b"<b/>"}), "FILE_UNREADABLE", "several XML files"),
    ],
    ids=range(14),
)
def test_what_cannot_be_read_is_named(content, code, said):
    with pytest.raises(Unreadable, match=said) as raised:
        read(content)
    assert raised.value.code == code
