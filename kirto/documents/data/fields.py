"""Which of a file's texts are numbers. XML and CSV do not say, so a field's name and spelling decide."""

import re
from json import detect_encoding

from msgspec import Struct

# The last word of a name whose digits identify something.
ID_WORDS = frozenset(
    """id ids code number no nr num ref reference key sku ean gtin gln isbn iban bic account zip postcode
    postal plz phone telephone tel fax mobile serial version name""".split()  # noqa: SIM905
)
PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,99})(\.[0-9]{1,100})?")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|#")


class Options(Struct, frozen=True, rename="camel"):
    """The inputs of `document:read` that say how to read."""

    format: str = "auto"
    as_text: tuple[str, ...] = ()
    as_number: tuple[str, ...] = ()
    as_list: tuple[str, ...] = ()
    sheet: str = ""
    heading_row: int = 0
    decimal: str = ""
    encoding: str = "utf-8"

    def text_of(self, content: bytes) -> str:
        """A file that shows its encoding, as with a byte order mark, is believed. Raises UnicodeError."""
        shown = detect_encoding(content)
        return content.decode(self.encoding if shown == "utf-8" else shown)

    def keeps_text(self, name: str) -> bool:
        return name in self.as_text or (name not in self.as_number and _is_identifier(name))


def _is_identifier(name: str) -> bool:
    """`InvoiceNumber`, `postal_code` and `Account` are. `Number of items` and `Account balance` are not."""
    words = [word.lower() for word in _WORD.findall(name)]
    return bool(words) and (words[-1] in ID_WORDS or words[-1] == "#" or name.lower().endswith("nummer"))
