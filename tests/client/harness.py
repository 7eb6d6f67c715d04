"""A network that fails on request, and one way to call both clients."""

import inspect
import json
import re
from dataclasses import dataclass
from functools import partial

import httpx

from tests.stack import lesson


def tenant_of(site):
    """Its jobs name their video by key, since each upload starts a process on the server."""
    api = site.tenant()
    api.lesson = {"video_key": f"{api.name}/lesson.mp4"}
    site.put_file(api.lesson["video_key"], lesson.video())
    by_any_way = api.submit
    api.submit = lambda title=None, **fields: by_any_way(title, **fields or api.lesson)
    return api


def submit(client, **fields):
    """The lesson, as nobody else's twin."""
    given = {"transcript": lesson.TRANSCRIPT.encode(), "steps": lesson.STEPS}
    return client.submit(**given | {"title": lesson.new_title()} | fields)


class Awaited:
    def __init__(self, client, portal):
        self._client, self._portal = client, portal

    def __repr__(self):
        return repr(self._client)

    def __getattr__(self, name):
        method = getattr(self._client, "aclose" if name == "close" else name)

        def call(*args, **kwargs):
            if inspect.iscoroutinefunction(method):
                return self._portal.call(partial(method, *args, **kwargs))
            return self._iterate(method(*args, **kwargs))

        return call

    def _iterate(self, items):
        async def following():
            return await anext(items, None)

        while (item := self._portal.call(following)) is not None:
            yield item


@dataclass
class Fault:
    route: str
    times: int
    instead: object = None  # an error or a response, in the server's place
    after: object = None  # given the server's whole response, returns another or raises


def lose(response):
    raise httpx.ReadError("The connection was reset")


def cut(where):
    """Breaks off after as many bytes as `where` finds in the body."""

    class Part(httpx.SyncByteStream, httpx.AsyncByteStream):
        def __init__(self, body):
            self.body = body

        def __iter__(self):
            yield self.body[: where(self.body)]
            raise httpx.ReadError("The connection was reset")

        async def __aiter__(self):
            for chunk in self:
                yield chunk

    return lambda r: httpx.Response(r.status_code, headers=r.headers, stream=Part(r.content))


def rewrite(change):
    def after(response):
        headers = {k: v for k, v in response.headers.items() if k != "content-length"}
        content = json.dumps(change(response.json()))
        return httpx.Response(response.status_code, headers=headers, content=content)

    return after


class Network:
    def __init__(self):
        self.requests, self._faults = [], []

    def fail(self, route, *, times=1, **how):
        """`route` is a pattern for "METHOD /path"."""
        self._faults.append(Fault(route, times, **how))

    def sent(self, route):
        return [r for r in self.requests if re.fullmatch(route, f"{r.method} {r.url.path}")]

    def fault_for(self, request):
        self.requests.append(request)
        for fault in self._faults:
            if fault.times and re.fullmatch(fault.route, f"{request.method} {request.url.path}"):
                fault.times -= 1
                if isinstance(fault.instead, Exception):
                    raise fault.instead
                return fault
        return None

    def blocking(self):
        network = self

        class Transport(httpx.HTTPTransport):
            def handle_request(self, request):
                if (fault := network.fault_for(request)) and fault.instead:
                    return fault.instead
                response = super().handle_request(request)
                if fault:
                    response.read()
                return fault.after(response) if fault else response

        return Transport(verify=False)  # there is no TLS, and loading certificates is slow

    def awaiting(self):
        network = self

        class Transport(httpx.AsyncHTTPTransport):
            async def handle_async_request(self, request):
                if (fault := network.fault_for(request)) and fault.instead:
                    return fault.instead
                response = await super().handle_async_request(request)
                if fault:
                    await response.aread()
                return fault.after(response) if fault else response

        return Transport(verify=False)
