"""As much of the Hugging Face hub as a download needs, on the loopback interface."""

import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_COMMIT = "0123456789" * 4


class FakeHub(ThreadingHTTPServer):
    """One repository of any name. A file in `stalled` stops half-way until `closing` is set."""

    def __init__(self, files):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.files, self.stalled, self.sent = files, set(), []
        self.closing = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"


@contextmanager
def serving(files):
    with FakeHub(files) as hub:
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield hub
        finally:
            hub.closing.set()
            hub.shutdown()


def _digest(content):
    return hashlib.sha1(content, usedforsecurity=False).hexdigest()


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self._announce(self._content())

    def do_GET(self):
        content = self._content()
        self._announce(content)
        if self._name in self.server.stalled:
            self.wfile.write(content[: len(content) // 2])
            self.server.closing.wait()
        else:
            self.wfile.write(content)
            self.server.sent.append(self._name)

    @property
    def _name(self):
        return self.path.partition("?")[0].rpartition("/")[2]

    def _content(self):
        if "/resolve/" in self.path:
            return self.server.files[self._name]
        tree = [
            {"type": "file", "path": name, "size": len(content), "oid": _digest(content)}
            for name, content in self.server.files.items()
        ]
        return json.dumps(tree if "/tree/" in self.path else {"id": "a/b", "sha": _COMMIT}).encode()

    def _announce(self, content):
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("ETag", f'"{_digest(content)}"')
        self.send_header("X-Repo-Commit", _COMMIT)
        self.end_headers()

    def log_message(self, *_):
        pass
