import base64
import json
from datetime import UTC, datetime, timedelta
from email.message import Message

import pytest
from standardwebhooks import Webhook

from stepnote_client import Client, WebhookError, verify_webhook
from tests.client.harness import submit
from tests.stack.processes import until

SECRET, OTHER = (f"whsec_{base64.b64encode(byte * 32).decode()}" for byte in (b"\xfe", b"b"))
BODY = json.dumps({"type": "new.kind", "timestamp": "2030-01-01T00:00:00Z", "data": {"a": "é"}})


def signed(body=BODY, secret=SECRET, age=0):
    when = datetime.now(UTC) - timedelta(seconds=age)
    return {
        "webhook-id": "msg_1",
        "webhook-timestamp": str(int(when.timestamp())),
        "webhook-signature": Webhook(secret).sign("msg_1", when, body),
    }


def test_the_servers_webhooks_pass_under_either_secret_of_a_rotation(site, api, platform):
    with Client(site.url, api.key) as client:
        secrets = [client.webhook_secret(), client.rotate_webhook_secret()]
        url = platform.serve()
        job = submit(client, webhook_url=url, metadata={"class": "7é"}, **api.lesson)
        batch = client.submit_batch([{"custom_id": "a"}], webhook_url=url)
    until(lambda: len(platform.visits_to(url)) == 2)
    for secret in secrets:
        events = [verify_webhook(v.body, v.headers, secret) for v in platform.visits_to(url)]
        of_batch, of_job = sorted(events, key=lambda event: event.type)
        assert (of_job.type, of_job.job.id, of_job.batch) == ("job.succeeded", job.id, None)
        assert (of_batch.batch.id, of_batch.job) == (batch.id, None)


def test_another_librarys_signature_passes_in_any_kind_of_headers():
    headers = signed()
    headers["webhook-signature"] = f"v1a,AAAA v1,é junk {headers['webhook-signature']}"
    message = Message()
    for name, value in headers.items():
        message[name.title()] = value
    raw = {name.upper().encode(): value.encode() for name, value in headers.items()}
    for kind in (headers, message, raw):
        event = verify_webhook(BODY.encode(), kind, [OTHER, SECRET])
        assert (event.id, event.type, event.data) == ("msg_1", "new.kind", {"a": "é"})
    assert verify_webhook(BODY, signed(age=900), SECRET, tolerance=2000).id == "msg_1"


@pytest.mark.parametrize(
    ("body", "headers", "words"),
    [
        (BODY + " ", signed, "No signature"),
        (BODY, lambda: signed(secret=OTHER), "No signature"),
        (BODY, lambda: signed() | {"webhook-id": "msg_2"}, "No signature"),
        (BODY, lambda: signed() | {"webhook-signature": "v1,"}, "No signature"),
        (BODY, lambda: signed() | {"webhook-signature": ""}, "missing"),
        (BODY, lambda: signed() | {"webhook-timestamp": "nan"}, "not a time"),
        (BODY, lambda: signed(age=400), "replay"),
        (BODY, lambda: signed(age=-400), "replay"),
        ("[]", lambda: signed("[]"), "not a stepnote event"),
    ],
)
def test_what_the_server_did_not_send_now_is_refused(body, headers, words):
    with pytest.raises(WebhookError, match=words):
        verify_webhook(body, headers(), SECRET)


@pytest.mark.parametrize("secret", ["", "whsec_", "whsec_not base64"])
def test_a_bad_secret_is_not_taken_for_a_forgery(secret):
    with pytest.raises(ValueError, match="secret"):
        verify_webhook(BODY, signed(), secret)
