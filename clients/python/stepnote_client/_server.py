"""Where the server is, and how a request to it is built. Both clients are one of these."""

import re
from ipaddress import ip_address
from typing import Any

import httpx

from stepnote_client._effects import Send

_CONNECT_SECONDS = 10
# Anything shorter is no key, and hiding it would garble ordinary words.
_SHORTEST_KEY = 16


class Server:
    def __init__(self, url: str, key: str | None, timeout: float, retries: int) -> None:
        self._url = _address(url)
        self._key = (key or "").strip()
        # Checked here, since the HTTP library's own complaint would quote it.
        if not re.fullmatch(r"[!-~]*", self._key):
            raise ValueError("The key holds a space or a character that no key has; copy it again.")
        if not timeout > 0 or retries < 0:
            raise ValueError("The timeout must be above 0, and retries must not be below 0.")
        self._timeout = timeout
        self._retries = retries

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._url!r})"

    def _http_options(self) -> dict[str, Any]:
        headers = {"User-Agent": "stepnote-client"}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        return {"headers": headers, "trust_env": not _is_plain_loopback(httpx.URL(self._url))}

    def _request_options(self, send: Send) -> dict[str, Any]:
        headers, seconds = dict(send.headers), send.timeout or self._timeout
        if send.body:
            headers |= {"Content-Type": send.body.media_type, "Content-Length": str(send.body.size)}
        return {
            "method": send.method,
            "url": f"{self._url}/v1{send.path}",
            "params": {name: value for name, value in send.query.items() if value is not None},
            "headers": headers,
            "timeout": httpx.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS)),
        }

    def _without_key(self, text: str) -> str:
        """A proxy's error page may quote the request."""
        return text.replace(self._key, "[key]") if len(self._key) >= _SHORTEST_KEY else text


def _address(text: str) -> str:
    """The text is never quoted, since a key may have been given in its place."""
    try:
        url = httpx.URL(text.strip())
        is_valid = url.scheme in ("http", "https") and url.host and 0 < (url.port or 1) < 65536
    except (httpx.InvalidURL, UnicodeError):
        is_valid = False
    if not is_valid:
        raise ValueError("The server's URL must be whole, and start with https:// or http://.")
    if url.userinfo or url.query or url.fragment:
        raise ValueError("The server's URL must have no user, password, ? or #; remove that part.")
    return str(url).rstrip("/?#").removesuffix("/v1")


def _is_plain_loopback(url: httpx.URL) -> bool:
    """A proxy from the environment would take such an address for its own."""
    try:
        is_loopback = ip_address(url.host).is_loopback
    except ValueError:
        is_loopback = url.host == "localhost"
    return is_loopback and url.scheme == "http"
