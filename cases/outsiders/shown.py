"""All that an outsider is shown or told."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from django.conf import settings
from rest_framework.exceptions import ValidationError

from cases.errors import Duplicate, KeyReused, UnusableKey
from kirto.api.problems import Problem
from kirto.engine.codec import UnknownKind
from kirto.engine.declared_inputs import WrongInputs
from kirto.engine.errors import Forbidden, Overrun, Refused
from kirto.engine.values import Value, plain
from kirto.forms import submissions
from kirto.forms.fields import Field
from kirto.forms.values import seen_through
from kirto.ledger.links import Broken


def page(name: str, form: Field, variables: Mapping[str, Value], now: datetime) -> dict[str, Any]:
    return {
        "name": name,
        "form": form,
        "editable": submissions.editable_paths(form, variables, now),
        "variables": plain(seen_through(form, variables)),
        "max_file_bytes": settings.KIRTO_MAX_PUBLIC_FILE_BYTES,
    }


@contextmanager
def plain_refusals() -> Iterator[None]:
    """The runtime's own words name cases, people and steps, which are none of an outsider's business."""
    try:
        yield
    except (Duplicate, KeyReused) as error:
        raise Problem(409, "This has been sent in already.") from error
    except UnusableKey as error:
        raise Problem(400, "Something that identifies this request is missing or too long.") from error
    except WrongInputs as error:
        raise ValidationError(dict.fromkeys(error.fields, "This value cannot be taken.")) from error
    except Forbidden as error:
        raise Problem(403, "This answer cannot be given here.") from error
    except (Refused, Broken, UnknownKind) as error:
        if isinstance(error.__cause__, Overrun):
            raise Problem(413, "This is too much to send at once.") from error
        raise Problem(409, "This cannot be taken at the moment. Please try again later.") from error
