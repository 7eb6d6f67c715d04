"""Requests to an OpenAI-compatible server: bounded, retried, and with errors that name it."""

import asyncio
from typing import Any

import httpx
from tenacity import AsyncRetrying, retry_if_exception_type, stop_after_attempt
from tenacity.wait import wait_exponential

from stepnote.errors import ModelError
from stepnote.pipeline.ports import BadReply
from stepnote.settings.schema import Role

_ATTEMPTS = 4
_BUSY = {408, 429, 502, 503, 504}


class Refused(BadReply):
    """The server did not accept this request as it was written."""


class _Unavailable(Exception):
    pass


class Server:
    def __init__(self, name: str, role: Role) -> None:
        self.model = role.model
        self.role = role
        self._name = f"the {name} server at {role.url}"
        self._variable = f"STEPNOTE_{name.upper()}"
        self._slots = asyncio.Semaphore(role.concurrency)
        key = role.api_key.get_secret_value() if role.api_key else None
        self._client = httpx.AsyncClient(
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=httpx.Timeout(None, connect=5),
        )

    async def close(self) -> None:
        await self._client.aclose()

    async def post(self, path: str, **request: Any) -> Any:
        patiently = AsyncRetrying(
            retry=retry_if_exception_type(_Unavailable),
            stop=stop_after_attempt(_ATTEMPTS),
            wait=wait_exponential(multiplier=0.5),
            reraise=True,
        )
        try:
            response: httpx.Response = await patiently(self._post_once, path, request)
        except _Unavailable as error:
            raise ModelError(
                f"No answer came from {self._name} ({error}); start it or correct "
                f"{self._variable}__URL, then run again to resume."
            ) from error
        return self._body(response)

    async def _post_once(self, path: str, request: dict[str, Any]) -> httpx.Response:
        try:
            async with self._slots, asyncio.timeout(self.role.timeout):
                response = await self._client.post(f"{self.role.url}{path}", **request)
        except TimeoutError as error:
            raise _Unavailable(f"it took over {self.role.timeout:g} s") from error
        except httpx.RequestError as error:
            raise _Unavailable(str(error) or type(error).__name__) from error
        if response.status_code in _BUSY:
            raise _Unavailable(f"status {response.status_code}")
        return response

    def _body(self, response: httpx.Response) -> Any:
        status = response.status_code
        if status in (401, 403):
            raise ModelError(f"The key was refused by {self._name}; set {self._variable}__API_KEY.")
        if status in (404, 405) or response.is_redirect:
            raise ModelError(
                f"{self.model} is not on {self._name} (status {status}); correct "
                f"{self._variable}__MODEL or {self._variable}__URL."
            )
        if status in (400, 422):
            raise Refused(f"{self._name} refused the request: {self._complaint(response)}")
        if not response.is_success:
            raise BadReply(f"{self._name} answered with status {status}")
        try:
            return response.json()
        except ValueError:
            raise self.unreadable() from None

    def unreadable(self) -> BadReply:
        return BadReply(f"{self._name} did not answer in OpenAI's format")

    def _complaint(self, response: httpx.Response) -> str:
        try:
            message = str(response.json()["error"]["message"])
        except (ValueError, LookupError, TypeError):
            message = f"status {response.status_code}"
        if self.role.api_key:
            message = message.replace(self.role.api_key.get_secret_value(), "[key]")
        return " ".join(message.split())[:200].rstrip(".")
