"""Verifies webhooks, to the Standard Webhooks specification."""

import base64
import hmac
import json
import re
import time
from collections.abc import Iterable
from typing import Any, Protocol

from stepnote_client._errors import WebhookError
from stepnote_client._models import Webhook

_HEADERS = ("webhook-id", "webhook-timestamp", "webhook-signature")


class Headers(Protocol):
    """A dict, or any framework's headers; not all of those are mappings."""

    def items(self) -> Iterable[tuple[Any, Any]]: ...


def verify_webhook(
    body: bytes | str, headers: Headers, secret: str | Iterable[str], *, tolerance: float = 300
) -> Webhook:
    """The event, if `secret` (or one of several) signed it within `tolerance` seconds of now.

    `body` is the request's body as it came: parsed and written again, it has other bytes.
    """
    if not isinstance(body, bytes | bytearray | str):
        raise TypeError("Give the webhook's body as it came, in bytes, and not parsed.")
    keys = [_key(each) for each in ([secret] if isinstance(secret, str) else secret)]
    event_id, stamp, signatures = _read(headers)
    if not re.fullmatch(r"[0-9]{1,15}", stamp):
        raise WebhookError("The webhook-timestamp header is not a time in seconds.")

    signed = _bytes(f"{event_id}.{stamp}.") + _bytes(body)
    expected = [b"v1," + base64.b64encode(hmac.digest(key, signed, "sha256")) for key in keys]
    given = _bytes(signatures).split()
    if not any(hmac.compare_digest(ours, theirs) for ours in expected for theirs in given):
        raise WebhookError("No signature matches; check the secret, and give the body unchanged.")
    if not abs(time.time() - int(stamp)) <= tolerance:
        raise WebhookError(
            f"The webhook was not signed within {tolerance:g} s of now, so it is a replay or a "
            "clock is wrong."
        )
    try:
        return Webhook.from_dict(json.loads(body) | {"id": event_id})
    except (ValueError, TypeError):
        raise WebhookError("The body is signed, but it is not a stepnote event.") from None


def _key(secret: str) -> bytes:
    """A bad secret is the receiver's fault, so it must not pass for a forged webhook."""
    encoded = secret.strip().removeprefix("whsec_")
    try:
        if key := base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True):
            return key
    except ValueError:
        pass
    raise ValueError("The secret is not whsec_ and base64; give what `webhook_secret` returns.")


def _read(headers: Headers) -> list[str]:
    found = {_text(name).lower(): _text(value).strip() for name, value in headers.items()}
    if missing := [name for name in _HEADERS if not found.get(name)]:
        raise WebhookError(f"The {missing[0]} header is missing.")
    return [found[name] for name in _HEADERS]


def _text(value: object) -> str:
    return value.decode("latin-1") if isinstance(value, bytes) else str(value)


def _bytes(value: bytes | str) -> bytes:
    return value.encode(errors="replace") if isinstance(value, str) else value
