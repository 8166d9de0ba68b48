"""Small documents that real readers open."""

from io import BytesIO

from PIL import Image

# Bytes that WinAnsi leaves free, which the font gives to ligatures.
LIGATURES = {"ﬁ": (1, "fi"), "ﬂ": (2, "fl")}


def text_pdf(*pages):
    """A PDF with one A4 page for each text, in 12 point Helvetica. An empty text is a page with no text."""
    differences = " ".join(f"{code} /{name}" for code, name in LIGATURES.values())
    encoding = f"<< /BaseEncoding /WinAnsiEncoding /Differences [{differences}] >>"
    kids = " ".join(f"{4 + 2 * index} 0 R" for index in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        f"<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding {encoding} >>",
    ]
    for text in pages:
        lines = "".join(f"<{_encoded(line).hex()}> Tj T* " for line in text.splitlines())
        drawn = f"BT /F1 12 Tf 18 TL 72 770 Td {lines}ET" if text else "0.8 g 72 400 400 300 re f"
        objects += [
            "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842]"
            f" /Resources << /Font << /F1 3 0 R >> >> /Contents {len(objects) + 2} 0 R >>",
            f"<< /Length {len(drawn)} >>\nstream\n{drawn}\nendstream",
        ]
    return pdf_of(objects)


def locked_pdf():
    """One that asks for a password."""
    lock = f"<< /Filter /Standard /V 1 /R 2 /P -4 /O <{'ab' * 32}> /U <{'cd' * 32}> >>"
    objects = ["<< /Type /Catalog /Pages 2 0 R >>", "<< /Type /Pages /Kids [] /Count 0 >>", lock]
    return pdf_of(objects, "/Encrypt 3 0 R /ID [<00> <00>] ")


def picture(format="PNG", size=(60, 40), **options):
    """As a PDF, it is a scan."""
    Image.new("RGB", size, "teal").save(file := BytesIO(), format, **options)
    return file.getvalue()


def pdf_of(objects, trailer=""):
    """The first object is the catalogue."""
    file, table = "%PDF-1.7\n", "0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{len(file):010} 00000 n \n"
        file += f"{number} 0 obj\n{body}\nendobj\n"
    size = len(objects) + 1
    ending = f"trailer\n<< /Size {size} /Root 1 0 R {trailer}>>\nstartxref\n{len(file)}\n%%EOF\n"
    return f"{file}xref\n0 {size}\n{table}{ending}".encode()


def _encoded(line):
    return line.translate({ord(letter): code for letter, (code, _) in LIGATURES.items()}).encode("cp1252")
