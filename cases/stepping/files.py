"""Gives a case the bytes of the files that an input brings, if the input's sender has them.

A sender is a person, another case or a message. A result of a connector or a model has none: the files that
it really brought were stored for the case by the call. Any other file value stays a description, or is
stopped if the case has those bytes: see `kirto.files.mentions`.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from uuid import UUID

from django.db.models import QuerySet
from msgspec.structs import replace

from cases.access import readable_cases
from cases.models import digest
from kirto.accounts.people import members
from kirto.database.sql import Session
from kirto.engine.entries import Entry, Fault
from kirto.engine.inputs import DeliverMessage, DeliverSignal, Input
from kirto.engine.values import Value
from kirto.engine.values.files import File, files_in
from kirto.files import custody
from kirto.files.errors import NotGiven
from kirto.files.mentions import hashes_in
from kirto.files.models import Custody, TypedValue

_sent_from: ContextVar[QuerySet[Custody] | None] = ContextVar("sent_from", default=None)


@contextmanager
def sent_from(held: QuerySet[Custody]) -> Iterator[None]:
    """The inputs taken meanwhile bring these files, whoever they say they are by."""
    token = _sent_from.set(held)
    try:
        yield
    finally:
        _sent_from.reset(token)


def custody_of(case: UUID) -> QuerySet[Custody]:
    return Custody.objects.filter(case=case)


def in_hand(by: str, files: Collection[File]) -> dict[File, str]:
    """Those that a sender may bring, each with the person whose upload it is, if it is one.

    A person has their uploads, and the files of the cases that they may read, by their names there.
    """
    if by.startswith("case "):
        with suppress(ValueError):
            return _among(custody_of(UUID(by.removeprefix("case "))), files)
    user = members().filter(username=by).first() if by and files else None
    if user is None:
        return {}
    found = dict.fromkeys(_among(Custody.objects.filter(uploader=by), files), by)
    for file in _among(Custody.objects.all(), set(files) - set(found)):
        named = Custody.objects.filter(blob=file.sha256, name=file.name)
        if readable_cases(user).filter(id__in=named.values("case")).exists():
            found[file] = ""
    return found


def _among(held: QuerySet[Custody], files: Collection[File]) -> dict[File, str]:
    rows = held.filter(blob__in={file.sha256 for file in files}).distinct()
    found = {
        (sha256, size): uploader if message else ""
        for sha256, size, uploader, message in rows.values_list("blob", "blob__size", "uploader", "message")
    }
    return {file: found[key] for file in files if (key := (file.sha256, file.size)) in found}


def _brought(by: str, files: Collection[File]) -> dict[File, str]:
    source = _sent_from.get()
    return in_hand(by, files) if source is None else _among(source, files)


def not_given(case: UUID, by: str, variables: Value) -> str | None:
    """The hash of a file of the case that the variables name, and that their sender does not have."""
    if named := hashes_in(variables):
        named -= {file.sha256 for file in _brought(by, files_in(variables))}
    return min(custody.in_case(case, named), default=None) if named else None


def vetted(case: UUID, input: Input) -> Input:
    """An event that names a file of the case, and does not bring it, waits for an operator."""
    if not isinstance(input, DeliverMessage | DeliverSignal) or input.held:
        return input
    if not (foreign := not_given(case, input.by, input.variables)):
        return input
    error = NotGiven("The event", foreign, "its sender does not have. A retry lets it through.")
    return replace(input, held=Fault(error.code, str(error)))


def take_files(case: UUID, session: Session, body: bytes, input: Input, entries: list[Entry]) -> None:
    """Call it for each step, with the step's encoded body."""
    if b'"sha256":' not in body or b'"size":' not in body or not (named := files_in((input, entries))):
        return
    session.flush()  # What follows needs a transaction, which a step in one statement has not.
    own = custody_of(case).filter(blob__in={file.sha256 for file in named})
    own.exclude(expires_at=None).update(expires_at=None)
    have = set(own.values_list("blob", "name"))
    if not (new := [file for file in named if (file.sha256, file.name) not in have]):
        return
    custody.lock(file.sha256 for file in new)
    # A form or a worker sends back what it was shown, which its sender may never have looked at.
    shown = TypedValue.objects.filter(case=case, digest__in=[_digest(file) for file in new])
    typed, sent = set(shown.values_list("digest", flat=True)), set(files_in(input))
    new = [file for file in new if _digest(file) not in typed]
    brought = _brought(input.by, [file for file in new if file in sent])
    for file, uploader in brought.items():
        give(case, file, uploader)
    rest = [file for file in new if file not in brought]
    # Bytes that the case has by now may go by another name too.
    for file in (renamed := _among(own, rest)):
        give(case, file, "")
    described = (TypedValue(case=case, digest=_digest(file)) for file in rest if file not in renamed)
    TypedValue.objects.bulk_create(described, ignore_conflicts=True)


def give(case: UUID, file: File, uploader: str) -> None:
    """The case's custody takes the place of one upload, so that the bytes go when the case is erased."""
    custody.lock([file.sha256])
    Custody.objects.create(blob_id=file.sha256, name=file.name, case=case, uploader=uploader)
    uploads = Custody.objects.filter(custody.uploads_of(uploader), blob=file.sha256) if uploader else None
    if uploads is not None and (oldest := uploads.order_by("pk").first()):
        oldest.delete()


def keep_for(messages: list[UUID], by: str, variables: Value) -> None:
    """A message or a signal may outlast the upload or the case. Call it in the transaction that stores it."""
    if not (files := files_in(variables)):
        return
    custody.lock(file.sha256 for file in files)
    Custody.objects.bulk_create(
        Custody(blob_id=file.sha256, name=file.name, message=message, uploader=uploader)
        for file, uploader in _brought(by, files).items()
        for message in messages
    )


@contextmanager
def from_message(message: UUID, variables: Value) -> Iterator[None]:
    """The inputs taken meanwhile bring the message's files, which it then lets go of."""
    held = Custody.objects.filter(message=message)
    with sent_from(held):
        yield
    if files_in(variables):
        custody.release(held)


def _digest(file: File) -> str:
    return digest(file.sha256, file.name)
