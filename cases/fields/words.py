"""The search for cases: each word must be in the business key or in a field.

An index gathers all the cases that have a word, which is quick if they are few. For a common word, a page of
the newest is found sooner by looking at one case after another. The database cannot tell the two apart, so a
sample of the newest cases does. Both ways give the same answer.
"""

import re
from functools import reduce
from operator import or_
from uuid import UUID

from django.db.models import OuterRef, Q, Subquery
from django.db.models.lookups import IsNull

from cases.fields.declared import declared
from cases.fields.filters import Declared, holding
from cases.fields.spellings import words_in
from cases.models import Case

MAX_WORDS = 6
ID_START = re.compile(r"[0-9a-f]{6}[0-9a-f-]*", re.IGNORECASE)
# A word is common if so many of the sample have it.
SAMPLE, COMMON = 2000, 10


def _with_id(text: str) -> Q | None:
    """The start of an id is a range of the primary key. Only a text that begins some id is searched so."""
    digits = text.replace("-", "")
    if not ID_START.fullmatch(text) or len(digits) > 32:
        return None
    in_id = Q(id__range=(UUID(digits.ljust(32, "0")), UUID(digits.ljust(32, "f"))))
    return in_id if Case.objects.filter(in_id).exists() else None


def found_by(text: str, definition: str | None, inside: Q, newest_page: bool) -> Q:
    in_id = _with_id(text)
    # With as many digits as the screens show, the match is no accident, and the keys need no scan.
    if in_id and len(text.replace("-", "")) >= 8:
        return in_id | Q(business_key=text)
    if not (fields := declared(definition)):
        return Q(business_key__icontains=text) | (in_id or Q())
    in_key = {word: Q(business_key__icontains=word) | (in_id or Q()) for word in words_in(text, MAX_WORDS)}
    each = {word: in_key[word] | (inside & _in_own_fields(word, text, fields)) for word in in_key}
    if newest_page and _is_common(found := Q(*each.values())):
        return found
    rare = [word for word in each if len(each) > 1 and not _is_common(each[word])]
    for word in rare or list(each):
        in_fields = (values.values("case") for values in holding(word, text, fields))
        # With an OR in the place of this union, no index would serve.
        anywhere = Case.objects.filter(in_key[word]).values("id").union(*in_fields, all=True)
        each[word] = Q(id__in=anywhere) & (inside | in_key[word] if inside else Q())
    return Q(*each.values())


def _in_own_fields(word: str, text: str, fields: Declared) -> Q:
    values = reduce(or_, holding(word, text, fields)).filter(case=OuterRef("id"))
    # For an EXISTS, PostgreSQL would first gather every match.
    return Q(IsNull(Subquery(values.values("name")[:1]), False))


def _is_common(condition: Q) -> bool:
    newest = Case.objects.order_by("-started_at")
    oldest = newest.values_list("started_at", flat=True)[SAMPLE : SAMPLE + 1].first()
    return oldest is not None and newest.filter(condition, started_at__gt=oldest)[:COMMON].count() == COMMON
