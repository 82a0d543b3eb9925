"""Takes generated requests past the service's first checks, and keeps generated addresses from being called."""

import base64
import hmac
import json
import os
import zlib
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import schemathesis
from requests import PreparedRequest

ENDPOINT = os.environ["TEST_ENDPOINT"]
PHOTO = Path(os.environ["TEST_PHOTO"]).read_bytes()
SECRET = os.environ["CUTLINE_SUPERDESK_SECRET"].encode()


@schemathesis.hook
def before_call(_context: schemathesis.HookContext, case: schemathesis.Case[Any], kwargs: dict[str, Any]) -> None:
    kwargs["auth"] = finish
    # Half of the bodies stay as they were generated.
    if isinstance(case.body, dict) and zlib.crc32(ascii(case.body).encode()) % 2:
        case.body = made_usable(case.body, case.operation.path, case.media_type == "multipart/form-data")


def made_usable(body: dict[str, Any], path: str, is_form: bool) -> dict[str, Any]:
    """No generator makes a photo or a news item by chance."""
    if path.endswith("/items"):
        # Its texts become an item's, in turn.
        texts = (value for value in [*body, *body.values()] if isinstance(value, str))
        item = {
            "type": "picture",
            **dict(zip(["uri", "description_text", "pubstatus", "versioncreated"], texts, strict=False)),
        }
        return {"item": json.dumps(item), "image": [PHOTO]} if is_form else item
    if is_form:
        return body | {field: PHOTO for field in ["image", "media"] if field in body}
    if path == "/v1/stories":
        return body | {"image_base64": base64.b64encode(PHOTO).decode(), "image_url": None}
    return body


def finish(request: PreparedRequest) -> PreparedRequest:
    """Sees each request as it will be sent, whichever operation it was made for."""
    path = unquote(urlsplit(request.path_url).path)
    body = request.body.encode() if isinstance(request.body, str) else request.body
    body = body if isinstance(body, bytes) else b""
    if path.rstrip("/").endswith("/webhooks") and body:
        request.prepare_body(data=json.dumps({**fields(body), "url": ENDPOINT}), files=None)
    if path.startswith("/v1/superdesk/"):
        request.headers["x-superdesk-signature"] = "sha1=" + hmac.new(SECRET, body, "sha1").hexdigest()
    return request


def fields(body: bytes) -> dict[str, Any]:
    try:
        parsed = json.loads(body)
    except ValueError:
        return {}
    return parsed if isinstance(parsed, dict) else {}
