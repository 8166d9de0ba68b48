"""The files that an answer may name."""

from collections.abc import Mapping
from uuid import UUID

from rest_framework.exceptions import ValidationError

from cases.stepping.files import in_hand
from kirto.engine.values import Value
from kirto.engine.values.files import files_in
from kirto.files import custody
from kirto.files.mentions import hashes_in
from kirto.forms.state import Data


def refuse_others_files(by: str, sent: Data, shown: Mapping[str, Value], case: UUID | None = None) -> None:
    """A file in an answer is one that was shown, or one that its sender has."""
    if not (named := hashes_in(sent)):
        return
    known = set(files_in(shown))
    new = [file for file in files_in(sent) if file not in known]
    missing = set(new) - in_hand(by, new).keys()
    in_texts = named - hashes_in(shown) - {file.sha256 for file in new}
    foreign = custody.in_case(case, in_texts) if case and in_texts else set()
    errors = {
        name: "This names a file that the task does not show. Take it out."
        for name, value in sent.items()
        if foreign & hashes_in(value)
    } | {
        name: f"'{file.name}' is not among your uploads, which are kept for a day. Upload it again."
        for name, value in sent.items()
        for file in files_in(value)
        if file in missing
    }
    if errors:
        raise ValidationError(errors)
