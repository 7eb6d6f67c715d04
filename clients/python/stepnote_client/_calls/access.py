"""Links for people without a key, and the secret that signs webhooks."""

from typing import Literal

from stepnote_client._bodies import json_body
from stepnote_client._calls.common import pages, remove, segment
from stepnote_client._effects import Call, Send, Stream
from stepnote_client._errors import ClientError
from stepnote_client._exchange import exchange, understanding
from stepnote_client._models import Job, Link
from stepnote_client._retrying import ask_for, persist
from stepnote_client._server import Server


def create_link(
    server: Server,
    job: str | Job,
    kind: Literal["edit", "view"],
    *,
    name: str | None = None,
    expires_in: int | None = None,
) -> Call[Link]:
    """`edit` lets the person `name` correct and approve. `view` shows the approved revision."""
    # Safe to repeat: nobody learns the address of a link whose answer was lost.
    body = json_body({"kind": kind, "name": name, "expires_in": expires_in})
    return (yield from ask_for(server, Link, Send("POST", _links(job), body=body)))


def links(server: Server, job: str | Job) -> Stream[Link]:
    """Those that still work."""
    yield from pages(server, Link, Send("GET", _links(job)))


def revoke_link(server: Server, job: str | Job, link: str | Link) -> Call[None]:
    """It stops working at once."""
    yield from remove(server, f"{_links(job)}/{segment(link)}")


def webhook_secret(server: Server) -> Call[str]:
    """For `verify_webhook`."""
    return (yield from persist(server, lambda: _secret(server, Send("GET", "/webhook-secret"))))


def rotate_webhook_secret(server: Server) -> Call[str]:
    """The new secret. For a day, webhooks are signed with the earlier one as well."""
    before = yield from webhook_secret(server)

    def outcome(error: ClientError) -> Call[str]:
        if (now := (yield from webhook_secret(server))) == before:
            # The lost try may yet arrive, and a second rotation would end the secret in use.
            raise error
        return now

    send = Send("POST", "/webhook-secret/rotate")
    return (yield from persist(server, lambda: _secret(server, send), outcome))


def _links(job: str | Job) -> str:
    return f"/jobs/{segment(job)}/links"


def _secret(server: Server, send: Send) -> Call[str]:
    data, _ = yield from exchange(server, send)
    with understanding(server):
        return str(data["secret"])
