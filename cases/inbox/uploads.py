"""The files that an answer may name."""

from collections.abc import Mapping

from rest_framework.exceptions import ValidationError

from cases.stepping.files import in_hand
from kirto.engine.values import Value
from kirto.engine.values.files import files_in
from kirto.forms.state import Data


def refuse_others_files(by: str, sent: Data, shown: Mapping[str, Value]) -> None:
    """A file in an answer is one that was shown, or one that its sender has."""
    if not (new := files_in(sent)):
        return
    known = set(files_in(shown))
    new = [file for file in new if file not in known]
    missing = set(new) - in_hand(by, new).keys()
    errors = {
        name: f"'{file.name}' is not among your uploads, which are kept for a day. Upload it again."
        for name, value in sent.items()
        for file in files_in(value)
        if file in missing
    }
    if errors:
        raise ValidationError(errors)
