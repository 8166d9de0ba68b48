import asyncio
import base64
import json

import httpx
import jwt
import pytest
from a2a.client import A2ACardResolver, ClientConfig, create_client
from a2a.compat.v0_3 import types as old_types
from a2a.helpers import get_stream_response_text, new_text_message
from a2a.types import GetExtendedAgentCardRequest, Role, SendMessageRequest
from a2a.utils.errors import A2AError
from a2a.utils.signing import InvalidSignaturesError, create_signature_verifier

from tests.support.gate.processes import bearer

both_versions = pytest.mark.parametrize("version", ["1.0", "0.3"])
NEW = {"a2a-version": "1.0"}


def verifier(gate):
    def published(kid, jku):
        return jwt.PyJWKSet.from_dict(gate.http.get(jku).json())[kid]

    return create_signature_verifier(published, ["ES256"])


def with_client(gate, key, version, use, streaming=True):
    async def run():
        async with httpx.AsyncClient(headers=bearer(key), trust_env=False, timeout=60) as http:
            card = await A2ACardResolver(http, f"{gate.url}/a2a/fraud").get_agent_card(
                signature_verifier=verifier(gate)
            )
            (interface,) = [each for each in card.supported_interfaces if each.protocol_version == version]
            del card.supported_interfaces[:]
            card.supported_interfaces.append(interface)
            return await use(await create_client(card, ClientConfig(httpx_client=http, streaming=streaming)))

    return asyncio.run(run())


def saying(text):
    async def use(client):
        request = SendMessageRequest(message=new_text_message(text, role=Role.ROLE_USER))
        return "".join([get_stream_response_text(reply, "") async for reply in client.send_message(request)])

    return use


def rpc(method, parts=({"text": "Hi"},), **params):
    message = {"messageId": "m", "role": "ROLE_USER", "parts": list(parts)}
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": {"message": message, **params}}


def posts(upstream):
    return [seen for seen in upstream.seen if seen.method == "POST"]


@both_versions
@pytest.mark.parametrize("streaming", [True, False])
def test_a_message_goes_to_the_configured_address_and_its_reply_is_screened(
    gate, upstream, guarded, version, streaming
):
    answer = with_client(gate, guarded, version, saying("ada@example.com!"), streaming)
    assert answer.startswith("Heard ada@example.com! Ask [EMAIL_") and "grace" not in answer
    (seen,) = posts(upstream)
    assert seen.path == "/peer" and b"ada@" not in seen.body and "authorization" not in seen.headers
    assert ("/" in seen.json["method"]) == (version == "0.3")


def test_data_and_text_files_are_read_like_text(gate, upstream, guarded):
    file = base64.b64encode(b"name,mail\nAda,ada@example.com").decode()
    parts = [
        {"data": {"id": "ada@example.com", "card": 4111111111111111}},
        {"raw": file, "mediaType": "text/csv"},
    ]
    gate.post("/a2a/fraud", guarded, rpc("SendMessage", parts), NEW)
    data, raw = posts(upstream)[0].json["params"]["message"]["parts"]
    assert data["data"]["card"].startswith("[CARD_")
    assert base64.b64decode(raw["raw"]).decode() == f"name,mail\nAda,{data['data']['id']}" and "@" not in str(
        data
    )


def test_one_rule_holds_in_both_versions_and_each_gets_its_own_form_of_error(gate, deployment, upstream):
    key = deployment.key(profile="narrow")
    assert (
        gate.post("/a2a/fraud", key, rpc("message/send")).json()["error"]["data"]["code"] == "ACCESS_DENIED"
    )
    (info,) = gate.post("/a2a/fraud", key, rpc("SendMessage"), NEW).json()["error"]["data"]
    assert (info["@type"], info["reason"]) == ("type.googleapis.com/google.rpc.ErrorInfo", "ACCESS_DENIED")
    with pytest.raises(A2AError, match="ACCESS_DENIED") as refused:
        with_client(gate, key, "1.0", saying("Hi"), streaming=False)
    assert deployment.decided(refused.value.data["trail"])["rule"] == "no-messages"
    assert gate.post("/a2a/fraud", None, rpc("message/send")).status_code == 401
    assert posts(upstream) == []


@pytest.mark.parametrize(
    "document",
    [
        rpc("CreateTaskPushNotificationConfig"),
        rpc("tasks/pushNotificationConfig/set"),
        rpc("message/send", configuration={"pushNotificationConfig": {"token": "t"}}),
        rpc("SendMessage", configuration={"taskPushNotificationConfig": {"token": "t"}}),
        rpc("SendMessage", configuration={"task_push_notification_config": {"token": "t"}}),
    ],
    ids=range(5),
)
def test_push_notifications_are_refused_unless_the_peer_is_allowed_them(
    gate, deployment, upstream, key, document
):
    assert deployment.decided(gate.post("/a2a/fraud", key, document))["rule"] == "push_notifications"
    assert posts(upstream) == []
    assert deployment.decided(gate.post("/a2a/pushy", key, document))["verdict"] == "allowed"


def test_the_card_points_at_gate_and_is_signed_by_a_key_of_its_own(gate, deployment, upstream, key):
    document = gate.http.get("/a2a/fraud/.well-known/agent-card.json").json()
    assert upstream.url not in json.dumps(document) and not document["capabilities"]["pushNotifications"]
    assert old_types.AgentCard.model_validate(document).url == f"{gate.url}/a2a/fraud"
    kid = json.loads(base64.urlsafe_b64decode(document["signatures"][0]["protected"] + "=="))["kid"]
    gate.chat(key)
    assert deployment.sql("SELECT count(*) FROM gate_trailentry WHERE signature LIKE ?", f"{kid}%") == [(0,)]


@both_versions
def test_the_extended_card_is_rewritten_and_signed_too(gate, upstream, key, version):
    card = with_client(
        gate, key, version, lambda client: client.get_extended_agent_card(GetExtendedAgentCardRequest())
    )
    assert {interface.url for interface in card.supported_interfaces} == {f"{gate.url}/a2a/fraud"}
    verifier(gate)(card)
    card.description = "Something else."
    with pytest.raises(InvalidSignaturesError):
        verifier(gate)(card)
