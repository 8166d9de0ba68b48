"""Typesets a filled-in template. `pdf_of` runs in the child process."""

import json
import os
from datetime import UTC, datetime, time
from pathlib import Path
from typing import IO

from kirto.documents.rendering.blocks import blocks_of
from kirto.documents.rendering.templates import INVALID, Filled
from kirto.engine.values import loads
from kirto.files.errors import Unreadable


def pdf_of(request: IO[bytes], folder: str) -> bytes:
    """`folder` is all that Typst can read. It holds the images, each under its hash."""
    # Each thread would reserve memory.
    os.environ["RAYON_NUM_THREADS"] = "1"
    import typst

    given = loads(request.read())
    images = {path.stem: f"/{path.name}" for path in Path(folder).iterdir()}
    document = given["page"] | {"blocks": blocks_of(Filled(given["template"], given["data"]), images)}
    try:
        # PDF/A refuses a character that no font has, which would otherwise be printed as a box.
        # Its stubs want one type for the program and the folders.
        pdf: bytes = typst.compile(  # type: ignore[call-overload]
            Path(__file__).with_name("page.typ").read_bytes(),
            root=folder,
            sys_inputs={"document": json.dumps(document)},
            pdf_standards="a-2b",
            timestamp=datetime.combine(datetime.now(UTC), time(), UTC),
        )
    except typst.TypstError as error:
        if "font" in error.message:
            advice = (
                "Install a font that has it on the server and its workers,"
                " such as Debian's fonts-noto-core or fonts-noto-cjk."
            )
            raise Unreadable(f"cannot be printed: {error.message}. {advice}", "FONT_MISSING") from None
        raise Unreadable(f"cannot be laid out: {error.message}.", INVALID) from None
    return pdf
