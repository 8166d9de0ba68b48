"""A PDF's pages, read by PDFium, which is what Chrome shows them with."""

from io import BytesIO
from typing import IO

import pypdfium2 as pdfium
from pypdfium2 import raw

from kirto.documents import failures

# A scanner's stamp or a page number does not make a page's picture into text.
STAMP_CHARACTERS = 60
# PDFium puts this for a hyphen and the line break after it.
BROKEN_WORD = "\x02"


def pages_of(content: IO[bytes]) -> list[str]:
    pdf = opened(content)
    return [_text(pdf, index) for index in range(len(pdf))]


def counted(content: IO[bytes]) -> bytes:
    """A line with the number of pages, and then the PDF as a provider takes it."""
    pdf = opened(content)
    # One that opens with no password may still be encrypted to forbid editing, which providers refuse.
    if raw.FPDF_GetSecurityHandlerRevision(pdf) >= 0:
        pdf.save(content := BytesIO(), flags=raw.FPDF_REMOVE_SECURITY)
    content.seek(0)
    return b"%d\n%b" % (len(pdf), content.read())


def opened(content: IO[bytes]) -> pdfium.PdfDocument:
    try:
        pdf = pdfium.PdfDocument(content)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise failures.password() from error
        raise
    pdf.init_forms()
    return pdf


def _text(pdf: pdfium.PdfDocument, index: int) -> str:
    page = pdf[index]
    # What was typed into a form or a note is drawn over the page, and is no part of its text until flattened.
    if raw.FPDFPage_GetAnnotCount(page):
        raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY)
        page.close()
        page = pdf[index]
    page.set_rotation(0)  # PDFium mixes up the lines of a page that was turned.
    text: str = page.get_textpage().get_text_bounded()
    is_scan = len(text.strip()) < STAMP_CHARACTERS and _is_covered_by_a_picture(page)
    page.close()
    return "" if is_scan else text.replace("\r\n", "\n").replace(BROKEN_WORD, "-\n")


def _is_covered_by_a_picture(page: pdfium.PdfPage) -> bool:
    boxes = (each.get_bounds() for each in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    area = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(area > page.get_width() * page.get_height() / 2)
