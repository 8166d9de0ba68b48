"""Slack and Teams, through Apprise.

Anyone who signs in may give an address, so only those of the two services pass. Apprise is handed the parts
that were matched here and never the address, whose query could set its options. No redirect is followed.
"""

import html
import re
from urllib.parse import parse_qs

from cases.notices.messages import Message

NAMES = {"slack": "Slack", "teams": "Teams"}
EXPECTED = {
    "slack": "the address of a Slack incoming webhook, which starts with https://hooks.slack.com/services/",
    "teams": "the whole address of a Teams workflow's webhook, at logic.azure.com or api.powerplatform.com",
}
_ADDRESSES = {
    "slack": r"https://hooks\.slack\.com/services/(?P<a>[A-Z0-9]+)/(?P<b>[A-Z0-9]+)/(?P<c>[A-Za-z0-9]+)/?",
    "teams": r"https://(?P<host>(?:[A-Za-z0-9-]+\.)+(?:logic\.azure\.com|api\.powerplatform\.com))(?::443)?"
    r"(?P<automate>/powerautomate/automations/direct(?:/cu/(?P<route>[0-9]+))?)?"
    r"/workflows/(?P<workflow>[\w-]+)/triggers/manual/paths/invoke/?\?(?P<query>(?:\S*&)?sig=(?P<sig>[\w-]+)(?:&\S*)?)",
}


def parts_of(channel: str, address: str) -> re.Match[str] | None:
    """None if it is no address of that service."""
    return re.fullmatch(_ADDRESSES[channel], address, re.ASCII)


def post(channel: str, address: str, message: Message) -> bool:
    """Says whether the service took it."""
    parts = parts_of(channel, address)
    return parts is not None and (_to_slack if channel == "slack" else _to_teams)(parts, message)


def _to_slack(parts: re.Match[str], message: Message) -> bool:
    from apprise import NotifyFormat
    from apprise.plugins.slack import NotifySlack

    tokens = {f"token_{name}": parts[name] for name in "abc"}
    slack = NotifySlack(**tokens, include_image=False, include_footer=False, redirect=False)
    # Apprise escapes the title.
    body = html.escape(message.as_text(), quote=False)
    return bool(slack.send(body, message.subject, body_format=NotifyFormat.TEXT))


def _to_teams(parts: re.Match[str], message: Message) -> bool:
    from apprise.plugins.workflows import NotifyWorkflows

    teams = NotifyWorkflows(
        parts["workflow"],
        parts["sig"],
        host=parts["host"],
        power_automate=bool(parts["automate"]),
        routing_id=parts["route"],
        version=parse_qs(parts["query"]).get("api-version", [None])[0],
        include_image=False,
        redirect=False,
    )
    lines = (
        line
        for item in message.items
        for line in (*map(_literal, item.text.splitlines()), f"[Open in Kirto]({item.url})")
    )
    return bool(teams.send("\n\n".join(lines), _literal(message.subject)))


def _literal(text: str) -> str:
    """A card reads Markdown, `<at>` and `{{DATE()}}`."""
    return re.sub(r"[\\`*_\[\]<>{}#~]", r"\\\g<0>", text)
