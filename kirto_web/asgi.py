"""The ASGI app: Gate's doors, then the websockets and Django."""

import json
import re
from typing import Any

from kirto_web import boot

boot.set_up()

from channels.routing import ProtocolTypeRouter, URLRouter  # noqa: E402
from django.conf import settings  # noqa: E402
from django.core.asgi import get_asgi_application  # noqa: E402

from audit.routing import websockets  # noqa: E402
from kirto import gate  # noqa: E402
from kirto.files.errors import TooLarge  # noqa: E402

_django = get_asgi_application()

_UPLOADS = re.compile(r"/api/v1/(tasks/[^/]+/)?files")
_PUBLIC_UPLOADS = re.compile(r"/api/public/[^/]+/(task|forms/[^/]+)/files")
_PUBLIC_BYTES = 256 * 1024
# Room for the multipart framing around a file.
_FRAMING_BYTES = 64 * 1024


async def _http(scope: Any, receive: Any, send: Any) -> None:
    """Django stores a whole body before any view sees it, so the limit on its size is applied here."""
    limit = settings.KIRTO_MAX_REQUEST_BYTES
    detail = f"The request is larger than {limit:,} bytes."
    if _UPLOADS.fullmatch(scope["path"]):
        limit = settings.KIRTO_MAX_FILE_BYTES + _FRAMING_BYTES
        detail = str(TooLarge("The file", settings.KIRTO_MAX_FILE_BYTES))
    elif _PUBLIC_UPLOADS.fullmatch(scope["path"]):
        limit = settings.KIRTO_MAX_PUBLIC_FILE_BYTES + _FRAMING_BYTES
        detail = str(TooLarge("The file", settings.KIRTO_MAX_PUBLIC_FILE_BYTES))
    elif scope["path"].startswith("/api/public/"):
        limit, detail = _PUBLIC_BYTES, f"The request is larger than {_PUBLIC_BYTES:,} bytes."
    received = 0

    async def refuse() -> None:
        problem = {"type": "about:blank", "title": "Content Too Large", "status": 413, "detail": detail}
        headers = [(b"content-type", b"application/problem+json"), (b"connection", b"close")]
        await send({"type": "http.response.start", "status": 413, "headers": headers})
        await send({"type": "http.response.body", "body": json.dumps(problem).encode()})

    async def counted() -> Any:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received <= limit:
            return message
        await refuse()
        return {"type": "http.disconnect"}

    if int(dict(scope["headers"]).get(b"content-length", 0)) > limit:
        await refuse()
    else:
        await _django(scope, counted, send)


application = gate.mount(ProtocolTypeRouter({"http": _http, "websocket": URLRouter(websockets)}))
