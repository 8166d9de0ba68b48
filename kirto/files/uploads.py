"""Reading an uploaded file from a request, with its name as it was sent."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from urllib.parse import unquote

from django.conf import settings
from django.core.files.uploadhandler import FileUploadHandler
from django.db.models import Sum
from django.http.multipartparser import MultiPartParser, MultiPartParserError
from rest_framework import parsers
from rest_framework.request import Request

from kirto.api import fields
from kirto.api.problems import Problem
from kirto.api.requests import TypedRequest, refuse_unknown
from kirto.engine.values.files import File
from kirto.files import custody, media_types
from kirto.files.errors import Damaged, FileError, NotAvailable, TooLarge
from kirto.files.incoming import MAX_NAME, Incoming
from kirto.files.models import Custody

# One person's uploads that no case has taken may fill as much as this many of the largest files.
UNTAKEN_FILES = 40
# What browsers escape in a file's name: a quote and line breaks.
_ESCAPED = re.compile("%22|%0D|%0A")
_STATUS = {NotAvailable: 404, Damaged: 409, TooLarge: 413}


class FileUpload(TypedRequest):
    file: fields.File


class _Parser(MultiPartParser):
    def sanitize_file_name(self, file_name: str) -> str:
        """A name is only ever text here, so nothing is cut from it."""
        return _ESCAPED.sub(lambda found: unquote(found[0]), file_name)


class _Receiver(FileUploadHandler):
    incoming: Incoming | None = None

    def __init__(self, limit: int) -> None:
        super().__init__()
        self.limit = limit

    def new_file(self, field_name: str, file_name: str, content_type: str, *_: Any, **__: Any) -> None:
        refuse_unknown([field_name], ["file"])
        if self.incoming:
            raise Problem(400, "Send one file in each request.")
        if len(file_name) > MAX_NAME:
            raise Problem(400, f"A file's name has up to {MAX_NAME} characters, not {len(file_name):,}.")
        self.incoming = Incoming(file_name, content_type, self.limit)

    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        assert self.incoming is not None
        self.incoming.write(raw_data)

    def file_complete(self, file_size: int) -> Any:
        return self.incoming


@contextmanager
def file_problems() -> Iterator[None]:
    try:
        yield
    except FileError as error:
        raise Problem(_STATUS.get(type(error), 503), str(error)) from error


class UploadParser(parsers.MultiPartParser):
    """The one parser of a view that calls `receive`. Its context may give a lower `limit` on the size."""

    def parse(
        self, stream: Any, media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        receiver = _Receiver((parser_context or {}).get("limit", settings.KIRTO_MAX_FILE_BYTES))
        try:
            with file_problems():
                meta = (parser_context or {})["request"].META
                text, files = _Parser(meta, stream, [receiver], "utf-8").parse()
            return parsers.DataAndFiles(text, files)
        except BaseException as error:
            if receiver.incoming:
                receiver.incoming.close()
            if isinstance(error, MultiPartParserError):
                raise Problem(400, f"The body is not multipart/form-data: {error}") from error
            raise


def receive(request: Request, uploader: str, accept: str = "") -> File:
    """Store the request's field `file` as an upload."""
    refuse_unknown(request.data, ["file"])
    incoming: Any = request.FILES.get("file")
    if not isinstance(incoming, Incoming):
        raise Problem(400, "The multipart field 'file' must hold a whole file, with its name.")
    if not incoming.size:
        raise Problem(400, f"'{incoming.name}' is empty. Save or download it again, and send that.")
    if why := media_types.refusal(incoming.file, accept):
        raise Problem(400, why)
    waiting = Custody.objects.filter(custody.uploads_of(uploader)).aggregate(
        size=Sum("blob__size", default=0)
    )
    if waiting["size"] > UNTAKEN_FILES * settings.KIRTO_MAX_FILE_BYTES:
        advice = "Use them in a case, or wait until they are removed after a day."
        raise Problem(
            409, f"You have {waiting['size'] / 2**20:,.0f} MB of uploads that no case has taken. {advice}"
        )
    file = incoming.file
    with file_problems():
        custody.keep(file, incoming.content(), uploader=uploader)
    return file
