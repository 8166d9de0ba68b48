"""Fills a Jinja template. A value goes in as a placeholder, so that Markdown never reads it as markup."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Context, Decimal
from secrets import token_hex
from typing import Any

from jinja2 import StrictUndefined, TemplateSyntaxError, Undefined, nodes
from jinja2.runtime import LoopContext
from jinja2.sandbox import ImmutableSandboxedEnvironment

from kirto.engine.values import Value
from kirto.engine.values.files import File
from kirto.files.errors import Unreadable

INVALID = "TEMPLATE_INVALID"
_LOOP = ("index", "index0", "revindex", "first", "last", "length", "previtem", "nextitem", "cycle", "changed")
# Room for the longest number that a variable can hold.
_EXACT = Context(prec=8000, rounding=ROUND_HALF_UP)


@dataclass(frozen=True)
class Picture:
    """`width` is in millimetres. Without one, an image has its own size, up to the page's."""

    file: File
    width: float | None = None


class _Environment(ImmutableSandboxedEnvironment):
    """A dot reads a context's entry, also one named `items`, and no attribute of Python's."""

    def __init__(self, **options: Any) -> None:
        super().__init__(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, **options)
        self.globals = {"range": self.globals["range"]}
        self.filters["decimals"] = _decimals
        self.filters["width"] = _width
        del self.filters["attr"]

    def getitem(self, obj: Any, argument: Any) -> Any:
        if isinstance(obj, LoopContext) and argument in _LOOP:
            return getattr(obj, argument)
        try:
            return obj[argument]
        except (TypeError, LookupError):
            return self.undefined(f"there is no field '{argument}'")

    def getattr(self, obj: Any, attribute: str) -> Any:
        return self.getitem(obj, attribute)


def _decimals(number: Any, places: int = 2, mark: str = ".", thousands: str = ",") -> str:
    """Half a cent rounds up."""
    if number is None:
        return ""
    if isinstance(number, str | bool | list | dict):
        raise TypeError(f"decimals takes a number, but was given {str(number)[:40]!r}")
    rounded = _EXACT.plus(Decimal(str(number)).quantize(Decimal(1).scaleb(-places), context=_EXACT))
    return f"{rounded:,f}".translate({ord(","): thousands, ord("."): mark})


def _width(image: Any, millimetres: Any) -> Picture | None:
    if image is not None and not (File.of(image) and 0 < millimetres < 1000):
        raise TypeError("width takes an image and a number of millimetres")
    return Picture(file, float(millimetres)) if (file := File.of(image)) else None


class Filled:
    def __init__(self, template: str, data: dict[str, Value]) -> None:
        self._values: list[str | Picture] = []
        self._mark = token_hex(8)
        self._placeholder = re.compile(f"\ue000{self._mark}([0-9]+)\ue000")
        try:
            self.markdown = _Environment(finalize=self._hold).from_string(template).render(data)
        except TemplateSyntaxError as error:
            raise Unreadable(
                f"has a mistake in line {error.lineno} of its template: {error.message}", INVALID
            ) from None
        except MemoryError:
            raise
        except Exception as error:
            raise Unreadable(f"cannot be filled in: {str(error).rstrip('.')}.", INVALID) from None

    def _hold(self, value: Any) -> str:
        if file := File.of(value):
            value = Picture(file)
        self._values.append(value if isinstance(value, Picture) else _text(value))
        return f"\ue000{self._mark}{len(self._values) - 1}\ue000"

    def pieces(self, text: str) -> Iterator[str | Picture]:
        """A text of the parsed Markdown, with the values in the place of their placeholders.

        What a macro gives is a value too, and has placeholders of its own.
        """
        for index, piece in enumerate(self._placeholder.split(text)):
            value = self._values[int(piece)] if index % 2 else piece
            yield from self.pieces(value) if index % 2 and isinstance(value, str) else [value]


def _text(value: Any) -> str:
    if isinstance(value, list | dict):
        raise TypeError("a list or a context cannot be printed whole; print its fields, or loop over it")
    if isinstance(value, Undefined | str):
        return str(value)
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else format(value, "f") if isinstance(value, Decimal) else str(value)


def names_in(template: str) -> list[str]:
    """The entries of its data that a template needs. It only parses, and raises `TemplateSyntaxError`."""
    environment = _Environment()
    tree = environment.parse(template)
    for used in tree.find_all(nodes.Filter):
        if used.name not in environment.filters:
            raise TemplateSyntaxError(f"there is no filter '{used.name}'", used.lineno)
    for fetch in tree.find_all((nodes.Include, nodes.Import, nodes.FromImport, nodes.Extends)):
        raise TemplateSyntaxError("a template cannot take in another file", fetch.lineno)
    names = list(tree.find_all(nodes.Name))
    own = {each.name for each in names if each.ctx != "load"} | {
        each.name for each in tree.find_all(nodes.Macro)
    }
    for guard in (*tree.find_all(nodes.Filter), *tree.find_all(nodes.Test)):
        if guard.name in ("default", "d", "defined", "undefined") and isinstance(guard.node, nodes.Name):
            own.add(guard.node.name)
    return list(
        dict.fromkeys(each.name for each in names if each.name not in {*own, "loop", "range", "caller"})
    )
