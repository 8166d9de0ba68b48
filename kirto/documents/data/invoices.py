"""E-invoices in UBL and in UN/CEFACT's CII, which Factur-X, ZUGFeRD 2 and XRechnung use.

`summary` gives the main terms of EN 16931 under one set of names, whichever of the two the sender chose.
"""

from collections.abc import Callable
from contextlib import suppress
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from kirto.engine.values import Value, normalize
from kirto.engine.xml import Element, local_name
from kirto.files.errors import Unreadable

UBL = "{urn:oasis:names:specification:ubl:schema:xsd:"
CII = "{urn:un:unece:uncefact:data:standard:CrossIndustryInvoice:"
# Both name an element after its type.
NUMBERS = ("Amount", "Quantity", "Percent", "Numeric", "Rate", "Measure")
_REPEATED = frozenset(
    """InvoiceLine CreditNoteLine OrderLine TaxTotal TaxSubtotal AllowanceCharge PaymentMeans PartyTaxScheme
    AdditionalDocumentReference BillingReference AdditionalItemProperty Note IncludedSupplyChainTradeLineItem
    IncludedNote ApplicableTradeTax SpecifiedTradeAllowanceCharge SpecifiedTradeSettlementPaymentMeans
    SpecifiedTaxRegistration AdditionalReferencedDocument TaxTotalAmount""".split()  # noqa: SIM905
)
# The codes in UNTDID 1001 that EN 16931 counts as credit notes.
_CREDIT_NOTES = ("81", "83", "261", "262", "296", "308", "381", "396", "420", "458", "532")


def _number(text: str) -> Decimal:
    number: Decimal = normalize(Decimal(text))
    return number


def _date(text: str) -> Value:
    """UBL writes 2030-01-31, perhaps with a zone, and CII writes 20300131."""
    return normalize(date.fromisoformat(text[:10]))


class Term(NamedTuple):
    """Where it is in each syntax. `|` separates places to try in turn."""

    ubl: str
    cii: str
    read: Callable[[str], Value] = str


_TRADE = "SupplyChainTradeTransaction/ApplicableHeaderTrade"
_PAYMENT = f"{_TRADE}Settlement"
_SUMS = f"{_PAYMENT}/SpecifiedTradeSettlementHeaderMonetarySummation"

TERMS = {
    "number": Term("ID", "ExchangedDocument/ID"),
    "typeCode": Term("InvoiceTypeCode|CreditNoteTypeCode", "ExchangedDocument/TypeCode"),
    "issued": Term("IssueDate", "ExchangedDocument/IssueDateTime/DateTimeString", _date),
    "due": Term(
        "DueDate|PaymentMeans/PaymentDueDate",
        f"{_PAYMENT}/SpecifiedTradePaymentTerms/DueDateDateTime/DateTimeString",
        _date,
    ),
    "currency": Term("DocumentCurrencyCode", f"{_PAYMENT}/InvoiceCurrencyCode"),
    "order": Term("OrderReference/ID", f"{_TRADE}Agreement/BuyerOrderReferencedDocument/IssuerAssignedID"),
    "buyerReference": Term("BuyerReference", f"{_TRADE}Agreement/BuyerReference"),
    "account": Term(
        "PaymentMeans/PayeeFinancialAccount/ID",
        f"{_PAYMENT}/SpecifiedTradeSettlementPaymentMeans/PayeePartyCreditorFinancialAccount/IBANID",
    ),
    "paymentReference": Term("PaymentMeans/PaymentID", f"{_PAYMENT}/PaymentReference"),
    "net": Term("LegalMonetaryTotal/TaxExclusiveAmount", f"{_SUMS}/TaxBasisTotalAmount", _number),
    "tax": Term("TaxTotal/TaxAmount", f"{_SUMS}/TaxTotalAmount", _number),
    "total": Term("LegalMonetaryTotal/TaxInclusiveAmount", f"{_SUMS}/GrandTotalAmount", _number),
    "payable": Term("LegalMonetaryTotal/PayableAmount", f"{_SUMS}/DuePayableAmount", _number),
}
PARTIES = {
    "seller": Term("AccountingSupplierParty/Party", f"{_TRADE}Agreement/SellerTradeParty"),
    "buyer": Term("AccountingCustomerParty/Party", f"{_TRADE}Agreement/BuyerTradeParty"),
}
PARTY_TERMS = {
    "name": Term("PartyLegalEntity/RegistrationName|PartyName/Name", "Name"),
    "vatId": Term(
        "PartyTaxScheme/TaxScheme/ID[.='VAT']/../../CompanyID", "SpecifiedTaxRegistration/ID[@schemeID='VA']"
    ),
    "country": Term("PostalAddress/Country/IdentificationCode", "PostalTradeAddress/CountryID"),
}
_LINES = Term("InvoiceLine|CreditNoteLine", "SupplyChainTradeTransaction/IncludedSupplyChainTradeLineItem")
_PRICE = "SpecifiedLineTradeAgreement/NetPriceProductTradePrice"
LINE_TERMS = {
    "id": Term("ID", "AssociatedDocumentLineDocument/LineID"),
    "name": Term("Item/Name", "SpecifiedTradeProduct/Name"),
    "sku": Term("Item/SellersItemIdentification/ID", "SpecifiedTradeProduct/SellerAssignedID"),
    "quantity": Term(
        "InvoicedQuantity|CreditedQuantity", "SpecifiedLineTradeDelivery/BilledQuantity", _number
    ),
    "price": Term("Price/PriceAmount", f"{_PRICE}/ChargeAmount", _number),
    "per": Term("Price/BaseQuantity", f"{_PRICE}/BasisQuantity", _number),
    "taxPercent": Term(
        "Item/ClassifiedTaxCategory/Percent",
        "SpecifiedLineTradeSettlement/ApplicableTradeTax/RateApplicablePercent",
        _number,
    ),
    "net": Term(
        "LineExtensionAmount",
        "SpecifiedLineTradeSettlement/SpecifiedTradeSettlementLineMonetarySummation/LineTotalAmount",
        _number,
    ),
}
KINDS = {str: "string", _number: "number", _date: "date"}


def is_standard(root: Element) -> bool:
    return str(root.tag).startswith((UBL, CII))


def repeats(element: Element) -> bool:
    return local_name(element) in _REPEATED


def summary(root: Element) -> Value:
    """None for any other document."""
    if not is_standard(root) or local_name(root) not in ("Invoice", "CreditNote", "CrossIndustryInvoice"):
        return None
    is_ubl = str(root.tag).startswith(UBL)

    def find(element: Element | None, term: Term) -> list[Element]:
        for path in (term.ubl if is_ubl else term.cii).split("|") if element is not None else ():
            steps = "/".join(step if step == ".." else f"{{*}}{step}" for step in path.split("/"))
            if element is not None and (found := element.findall(steps)):
                return found
        return []

    currency = next(((each.text or "").strip() for each in find(root, TERMS["currency"])), None)

    def terms(element: Element | None, table: dict[str, Term]) -> dict[str, Value]:
        return {name: _value(find(element, term), term, currency) for name, term in table.items()}

    head = terms(root, TERMS)
    return {
        **head,
        "isCreditNote": local_name(root) == "CreditNote" or head["typeCode"] in _CREDIT_NOTES,
        **{name: terms(next(iter(find(root, at)), None), PARTY_TERMS) for name, at in PARTIES.items()},
        "lines": [terms(line, LINE_TERMS) for line in find(root, _LINES)],
    }


def _value(found: list[Element], term: Term, currency: str | None) -> Value:
    """The tax may be given a second time, in the currency that it is accounted in."""
    own = [each for each in found if currency is None or each.get("currencyID", currency) == currency]
    if found and not own:
        raise Unreadable(f"gives {local_name(found[0])} in another currency than its own, {currency}.")
    if not own or not (text := (own[0].text or "").strip()):
        return None
    with suppress(ValueError, ArithmeticError):
        return term.read(text)
    raise Unreadable(f"has {text[:80]!r} in {local_name(own[0])}, which is not a {KINDS[term.read]}.")
