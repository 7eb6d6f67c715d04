"""Gets an input from its URL. No message repeats the URL, since its query may be a secret."""

import asyncio
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx

from stepnote.jobs.errors import Refusal, Setback
from stepnote.jobs.outbound import Policy, guarded_client
from stepnote.jobs.videos import too_large

_SILENCE_SECONDS = 60
_GRACE_SECONDS = 120
_SLOWEST = 50_000  # bytes a second, on average
_SAYS_EXPIRED = re.compile(rb"(?i)expir|not valid in the specified time")


async def download(
    url: str,
    file: Path,
    *,
    limit: int,
    policy: Policy,
    on_progress: Callable[[float, float], None],
) -> None:
    """The file's name is the input's kind."""
    field = f"{file.name}_url"
    try:
        async with (
            asyncio.timeout(_GRACE_SECONDS) as pace,
            guarded_client(policy, timeout=_SILENCE_SECONDS) as client,
        ):
            response = await _follow(client, url)
            if response.status_code != 200:
                raise _refused(field, url, response, await anext(response.aiter_raw(), b""))
            declared = int(response.headers.get("content-length", 0))
            if declared > limit:
                raise too_large(f"The file at {field}", limit)
            if response.headers.get("content-encoding", "identity") not in ("identity", "gzip"):
                raise Refusal("url_refused", f"The file at {field} is compressed; give it plain.")
            with file.open("wb") as copy:
                async for chunk in response.aiter_bytes():
                    if copy.tell() + len(chunk) > limit:
                        raise too_large(f"The file at {field}", limit)
                    copy.write(chunk)
                    pace.reschedule((pace.when() or 0) + len(chunk) / _SLOWEST)
                    on_progress(copy.tell(), declared)
    except (httpx.InvalidURL, httpx.TooManyRedirects, httpx.UnsupportedProtocol):
        raise Refusal(
            "url_refused", f"The redirects of {field} lead nowhere; retry with the file's own URL."
        ) from None
    except (httpx.HTTPError, TimeoutError) as error:
        cause = str(error).partition("\n")[0][:100] or "it was too slow"
        raise _unreachable(field, cause) from None


async def _follow(client: httpx.AsyncClient, url: str) -> httpx.Response:
    """httpx would read each redirect's body into memory, however long it is."""
    request: httpx.Request | None = client.build_request("GET", url)
    for _ in range(client.max_redirects):
        assert request
        response = await client.send(request, stream=True)
        if (request := response.next_request) is None:
            return response
        await response.aclose()
    raise httpx.TooManyRedirects("")


def _refused(field: str, url: str, response: httpx.Response, body: bytes) -> Exception:
    status = response.status_code
    if status >= 500 or status in (408, 425, 429):
        return _unreachable(field, f"status {status}")
    if status == 410 or _SAYS_EXPIRED.search(body[:4000]) or _is_past_its_time(httpx.URL(url)):
        return Refusal("url_expired", f"{field} has expired; retry the job with a new one.")
    if status == 404:
        return Refusal("url_not_found", f"Nothing is at {field}; retry the job with the right one.")
    return Refusal(
        "url_refused",
        f"{field} was refused with status {status}. It may need a login, or have expired; "
        "retry the job with one that anybody can open.",
    )


def _unreachable(field: str, cause: str) -> Setback:
    return Setback("url_unreachable", f"{field} could not be fetched ({cause}); check its server.")


def _is_past_its_time(url: httpx.URL) -> bool:
    """By the parameters with which S3, Google Cloud, Azure and CloudFront sign a URL."""
    query = {name.lower(): value for name, value in url.params.items()}
    with suppress(ValueError, OverflowError, OSError, TypeError):
        for maker in ("x-amz", "x-goog"):
            if signed := query.get(f"{maker}-date"):
                lasts = timedelta(seconds=int(query.get(f"{maker}-expires", "")))
                return datetime.fromisoformat(signed) + lasts < datetime.now(UTC)
        if until := query.get("se"):
            return datetime.fromisoformat(until).replace(tzinfo=UTC) < datetime.now(UTC)
        return datetime.fromtimestamp(int(query.get("expires", "")), UTC) < datetime.now(UTC)
    return False
