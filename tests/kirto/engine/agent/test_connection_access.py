import json

import pytest

from kirto.engine import semantics
from kirto.engine.agent.readers import read_connection


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"oauth2": {"tokenUrl": "https://a.example", "clientId": "c"}}, "needs the client's secret"),
        (
            {"oauth2": {"tokenUrl": "a.example", "clientId": "c"}, "secretRef": "k"},
            "tokenUrl: expected an address",
        ),
        (
            {"oauth2": {"tokenUrl": "https://a.example", "clientId": "c", "clientSecret": "x"}},
            "there is no field",
        ),
        ({"tls": {"caRef": "ca"}}, "https://"),
        ({"rateLimit": {}}, "perSecond, concurrent or both"),
        ({"rateLimit": {"perSecond": 0}}, "perSecond"),
        ({"ratelimit": {"perSecond": 1}}, "did you mean 'rateLimit'"),
        ({"paging": {"next": "next_cursor"}}, "must be an expression"),
        ({"paging": {"parameter": "cursor"}}, "needs paging.next"),
    ],
)
def test_a_setting_that_cannot_work_is_refused_but_a_stored_version_runs_without_it(settings, words):
    content = json.dumps({"name": "a", "type": "http", "endpoint": "http://a.example", **settings}).encode()
    assert any(words in problem.message for problem in read_connection(content).errors)
    with semantics.under(1):
        earlier = read_connection(content)
    assert earlier.definitions and read_connection(content).definitions == earlier.definitions
