"""The runtime's refusals as problem documents."""

from collections.abc import Iterator
from contextlib import contextmanager

from rest_framework.exceptions import ValidationError

from cases.errors import Duplicate, Erased, KeyReused, UnknownCase, UnusableKey, WrongStart
from kirto.api.problems import Problem
from kirto.engine import Refused
from kirto.engine.codec import UnknownKind
from kirto.engine.declared_inputs import WrongInputs
from kirto.engine.errors import Forbidden, Overrun
from kirto.engine.models import MissingDefinition
from kirto.ledger.links import Broken


def sentence(error: Exception) -> str:
    text = str(error)
    return f"{text[:1].upper()}{text[1:].rstrip('.')}."


def unreadable(error: Broken | UnknownKind) -> str:
    if isinstance(error, Broken):
        return sentence(error)
    return f"The case was last stepped by a newer version of Kirto, so this one leaves it alone: {error}."


@contextmanager
def refusals() -> Iterator[None]:
    try:
        yield
    except (UnknownCase, MissingDefinition) as error:
        raise Problem(404, sentence(error)) from error
    except Erased as error:
        raise Problem(410, sentence(error)) from error
    except (WrongStart, UnusableKey) as error:
        raise Problem(400, sentence(error)) from error
    except WrongInputs as error:
        raise ValidationError(dict(error.fields)) from error
    except Duplicate as error:
        raise Problem(409, sentence(error), case=error.case) from error
    except KeyReused as error:
        raise Problem(422, sentence(error), case=error.case) from error
    except Forbidden as error:
        errors = [{"field": name, "message": f"{reason}."} for name, reason in error.fields.items()]
        raise Problem(403, sentence(error), **({"errors": errors} if errors else {})) from error
    except Refused as error:
        raise Problem(413 if isinstance(error.__cause__, Overrun) else 409, sentence(error)) from error
    except Broken as error:
        raise Problem(409, f"The case's record does not verify: {error}.") from error
    except UnknownKind as error:
        raise Problem(
            409,
            unreadable(error),
        ) from error
