"""An outsider's files. They belong to one visit of one form, until its answer gives them to a case."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from uuid import UUID

from django.conf import settings
from django.db.models import QuerySet, Sum
from rest_framework.request import Request

from cases.inbox.uploads import refuse_others_files
from cases.models import digest
from cases.stepping.files import sent_from
from kirto.api.problems import Problem
from kirto.engine.forms import components_of
from kirto.engine.values import Value
from kirto.engine.values.files import File, files_in
from kirto.files import custody, uploads
from kirto.files.models import Custody
from kirto.forms.fields import Field

# The uploads of one visit, and of all visits of a form, may fill as much as this many of the largest files.
FILES_PER_VISIT = 10
FILES_PER_FORM = 200


def _takes_files(parent: Field) -> bool:
    return any(each.get("type") == "filepicker" or _takes_files(each) for each in components_of(parent))


class Visit:
    """`place` names the start form or the link, and `secret` is known only to the visitor."""

    def __init__(self, place: str, secret: str = "") -> None:
        self._place = f"outsider {digest(place)[:32]} "
        self._uploader = self._place + digest(secret)[:32]

    @property
    def _held(self) -> QuerySet[Custody]:
        return Custody.objects.filter(custody.uploads_of(self._uploader))

    def receive(self, request: Request, form: Field, accept: str) -> File:
        if not _takes_files(form):
            raise Problem(400, "This form takes no files.")
        of_all = Custody.objects.filter(uploader__startswith=self._place, case=None)
        for held, most, refusal in (
            (self._held, FILES_PER_VISIT, "You have sent as much as this form takes."),
            (of_all, FILES_PER_FORM, "This form takes no more files for now. Try again tomorrow."),
        ):
            size = held.aggregate(size=Sum("blob__size", default=0))["size"]
            if size >= most * settings.KIRTO_MAX_PUBLIC_FILE_BYTES:
                raise Problem(409, refusal)
        return uploads.receive(request, self._uploader, accept)

    def refuse_others(self, sent: dict[str, Value], shown: Mapping[str, Value], case: UUID | None) -> None:
        """A file in an answer is one that the form showed, or one of this visit's."""
        own = set(self._held.values_list("blob", "blob__size"))
        brought: list[Value] = [file.value for file in files_in(sent) if (file.sha256, file.size) in own]
        refuse_others_files("", sent, {"shown": dict(shown), "brought": brought}, case)

    @contextmanager
    def handing_in(self) -> Iterator[None]:
        """Afterwards only the case has them, so that its erasure leaves nothing behind."""
        with sent_from(self._held):
            yield
        custody.release(self._held)
