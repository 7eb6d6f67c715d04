"""Records what real model servers reply, and plays it back."""

import hashlib
import json
from pathlib import Path

import httpx

from tests.fakes.server import Response, failure

PATH = Path(__file__).with_name("vllm-replies.json")


def key_of(request):
    """Pictures and sound count by their number and length, since their bytes vary by platform."""
    body = dict(request.body)
    if "file" in body:
        body["file"] = round(len(body["file"]) / 32_000)
    text = json.dumps([request.path, _without_pictures(body)], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _without_pictures(value):
    if isinstance(value, dict):
        return {name: _without_pictures(v) for name, v in value.items() if name != "image_url"}
    return [_without_pictures(item) for item in value] if isinstance(value, list) else value


class Recorder:
    """Passes each request on to the real server."""

    def __init__(self, role):
        key = role.api_key and role.api_key.get_secret_value()
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._client = httpx.Client(base_url=role.url, headers=headers, timeout=role.timeout)
        listing = self._client.get("models").json()
        self.track = {"model": role.model, "listing": listing, "replies": {}}

    def __call__(self, request):
        form, path = dict(request.body), request.path.removeprefix("/v1/")
        if sound := form.pop("file", None):
            reply = self._client.post(path, data=form, files={"file": ("speech.wav", sound)})
        else:
            reply = self._client.post(path, json=form)
        turn = {"status": reply.status_code, "body": reply.json()}
        self.track["replies"].setdefault(key_of(request), []).append(turn)
        return Response(**turn)


class Player:
    """Requests that look alike get their replies in turn."""

    def __init__(self, track):
        self.track = track
        self.unheard = []

    def __call__(self, request):
        turns = self.track["replies"].get(key_of(request))
        if not turns:
            self.unheard.append(request.path)
            return failure(404, "This request is not on the tape.")
        return Response(**(turns.pop(0) if len(turns) > 1 else turns[0]))


def save(tracks):
    """One reply a line, so that a new recording can be read as a diff."""
    text = json.dumps(tracks, ensure_ascii=False, separators=(",", ":"))
    PATH.write_text(text.replace('{"status"', '\n{"status"') + "\n", encoding="utf-8")


def load():
    return json.loads(PATH.read_text(encoding="utf-8"))
