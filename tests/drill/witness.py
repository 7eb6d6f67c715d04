"""Notes which checkpoints are in SQL, and catches a model call that would make one again."""

import threading
from contextlib import suppress

import psutil

from stepnote.jobs.errors import StoreUnavailable
from tests.stack import lesson

_VERBS = [line.split()[0] for line in lesson.LINES]
_CHECKPOINTS = """select title, type, position from records join jobs on jobs.id = job_id
    where status in ('queued', 'running') and not failed"""


def work_of(question):
    """The title, the type of record and the step that a call is for."""
    text = question["narration"] or question["procedure"]
    kind = "instructed" if question.name == "aggregate" else "finished"
    return question["title"], kind, _VERBS.index(text.split()[0])


def caller_of(site, request):
    """The process that waits for this call's answer, if it still does."""
    with suppress(OSError):
        port = request.connection.getpeername()[1]
        for process in site.job_processes():
            with suppress(psutil.Error):
                if any(own.laddr.port == port for own in process.net_connections("tcp")):
                    return process
    return None


class Witness:
    def __init__(self, site, models):
        self.calls = 0
        self.checkpoints = set()
        self.repeated = []
        # A frozen worker may have been about to send a call, and will when it thaws.
        self.excused = set()  # of a process and a title
        self._site, self._chat = site, models.chat
        self._over = threading.Event()
        self._thread = threading.Thread(target=self._keep_looking)

    def __enter__(self):
        self._usual, self._chat.respond = self._chat.respond, self._respond
        self._thread.start()
        return self

    def __exit__(self, *error):
        self._over.set()
        self._thread.join()
        self._chat.respond = self._usual

    def look(self):
        self.checkpoints.update(map(tuple, self._site.sql(_CHECKPOINTS)))

    def steps_kept(self, title):
        self.look()
        return sum((title, "finished", step) in self.checkpoints for step in range(len(_VERBS)))

    def _keep_looking(self):
        while not self._over.wait(0.1):
            with suppress(StoreUnavailable):
                self.look()

    def _respond(self, request):
        self.calls += 1
        title, _, step = work = work_of(request.question)
        is_kept = work in self.checkpoints or (title, "finished", step) in self.checkpoints
        if is_kept and (caller_of(self._site, request), title) not in self.excused:
            self.repeated.append(work)
        return self._usual(request)
