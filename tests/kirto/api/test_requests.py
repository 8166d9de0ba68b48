from decimal import Decimal
from typing import Literal
from uuid import UUID

import pytest
from django.http import QueryDict
from rest_framework.exceptions import ValidationError

from kirto.api.fields import ExactText, Variables
from kirto.api.requests import TypedRequest, field, queried, validated

ID = "6f1c2b1e-0000-4000-8000-000000000001"


class Address(TypedRequest):
    city: str | None = None


class Order(TypedRequest):
    name: str = field(max_length=5)
    key: ExactText | None = field(default=None, allow_null=True)
    size: Literal["small", "large"] = "small"
    count: int | None = field(default=None, min_value=1)
    gift: bool = True
    cases: list[UUID] = field(default_factory=list)
    tags: list[str] | None = field(default=None, each={"max_length": 2})
    variables: Variables = field(default_factory=dict)
    address: Address | None = None

    def __post_init__(self):
        if self.size == "large" and self.count is None:
            raise ValidationError({"count": "Say how many."})


def refusal(request, data):
    with pytest.raises(ValidationError) as refused:
        validated(request, data)
    return refused.value.detail


def test_a_body_becomes_an_object_of_the_declared_types():
    sent = {"name": " tea ", "key": " k\0", "cases": [ID], "variables": {"n": 1}, "address": {"city": "Oslo"}}
    assert validated(Order, sent) == Order(
        name="tea", key=" k\0", cases=[UUID(ID)], variables={"n": Decimal(1)}, address=Address(city="Oslo")
    )


def test_a_query_string_is_read_with_the_same_defaults():
    assert validated(Order, QueryDict("name=tea&count=2&size=")) == Order(name="tea", count=2, gift=True)


def test_every_wrong_field_is_named():
    wrong = {"size": "huge", "count": 0, "cases": ["x"], "tags": ["long"], "variables": [], "address": 1}
    assert refusal(Order, wrong).keys() == {"name", *wrong}
    assert refusal(Order, {"name": "tea", "size": "large"}) == {"count": ["Say how many."]}
    assert refusal(Order, ["tea"]).keys() == {"non_field_errors"}


def test_null_is_taken_only_where_the_field_allows_it():
    assert refusal(Order, {"name": "tea", "key": None, "count": None}).keys() == {"count"}


def test_a_request_knows_what_was_given():
    order = validated(Order, {"name": "tea", "address": {}})
    assert order.given().keys() == {"name", "size", "gift", "cases", "variables", "address"}


def test_a_body_may_hold_no_other_field_but_a_query_may():
    refused = refusal(Order, {"name": "tea", "sise": "small", "approved": True})
    assert refused["sise"][0] == "There is no such field; did you mean 'size'?"
    assert 'inside "variables"' in refused["approved"][0]
    assert (
        "expected one of city"
        in refusal(Order, {"name": "tea", "address": {"town": "Oslo"}})["address"]["town"][0]
    )
    assert queried(Order, {"name": "tea", "cursor": "x"}).name == "tea"


def test_a_type_that_no_field_reads_is_refused_where_it_is_declared():
    with pytest.raises(TypeError, match="No field reads <class 'complex'>"):

        class Odd(TypedRequest):
            number: complex


def test_a_field_that_allows_null_must_say_so_in_its_type():
    with pytest.raises(TypeError, match="'name' allows null"):

        class Odd(TypedRequest):
            name: str = field(allow_null=True)
