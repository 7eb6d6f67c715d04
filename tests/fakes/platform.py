"""A learning platform's own web server: it serves files, and takes webhooks."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

from tests.fakes.server import Response


@dataclass
class Visit:
    path: str
    headers: dict
    body: bytes

    @property
    def event(self):
        return json.loads(self.body)


class FakePlatform:
    def __init__(self, host="127.0.0.1"):
        self.visits = []
        self._answers = {}
        self._numbers = count()
        self._http = _Server((host, 0), _Handler)
        self._http.fake = self
        self.url = f"http://{host}:{self._http.server_port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._http.shutdown()
        self._http.server_close()

    def serve(self, *answers):
        """A new URL. It gives each answer (bytes or a Response) in turn, and the last for ever."""
        path = f"/{next(self._numbers)}"
        self._answers[path] = [
            a if isinstance(a, Response) else Response(a) for a in answers or [b""]
        ]
        return self.url + path

    def visits_to(self, url):
        return [visit for visit in list(self.visits) if self.url + visit.path == url]

    def answer(self, visit):
        self.visits.append(visit)
        answers = self._answers.get(visit.path, [Response(b"", 404)])
        return answers.pop(0) if len(answers) > 1 else answers[0]


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        response = self.server.fake.answer(Visit(self.path.partition("?")[0], headers, body))
        with suppress(ConnectionError):
            self.send_response(response.status)
            for name, value in {"Content-Length": len(response.body), **response.headers}.items():
                if value is not None:
                    self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(response.body)

    do_POST = do_GET

    def log_message(self, *arguments):
        pass
