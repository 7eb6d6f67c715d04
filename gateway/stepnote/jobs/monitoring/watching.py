"""One worker's attempt at a job, as its span, its stage times and its counts."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from opentelemetry import context
from opentelemetry.trace import Span

from stepnote import tracing
from stepnote.jobs.monitoring import metrics
from stepnote.pipeline.records import Finished, Outlined, Record


class Watch:
    def __init__(self) -> None:
        self._turn = threading.Lock()  # progress comes from threads too
        self._parent: context.Context | None = None
        self._stage: tuple[str, float, Span] | None = None

    @contextmanager
    def attempt(self, job_id: str, tenant: str) -> Iterator[None]:
        with (
            metrics.RUNNING.track_inprogress(),
            tracing.span("job", context.Context(), job_id=job_id, tenant=tenant),
        ):
            self._parent = context.get_current()
            try:
                yield
            finally:
                with self._turn:
                    self._end_stage()
                    self._parent = None

    def in_stage(self, stage: str) -> None:
        with self._turn:
            if self._parent is not None and not (self._stage and self._stage[0] == stage):
                self._end_stage()
                self._stage = stage, time.monotonic(), tracing.begin(stage, self._parent)

    def _end_stage(self) -> None:
        if self._stage:
            name, began, span = self._stage
            metrics.STAGE_SECONDS.labels(name).observe(time.monotonic() - began)
            span.end()
        self._stage = None


def count_reused(records: Sequence[Record]) -> None:
    metrics.STEPS.labels("reused").inc(sum(isinstance(record, Finished) for record in records))


def count_written(record: Record, video_seconds: float) -> None:
    if isinstance(record, Outlined):
        metrics.VIDEO_SECONDS.inc(video_seconds)
    elif isinstance(record, Finished):
        metrics.STEPS.labels("written").inc()
        for code in {flag.code for flag in record.step.flags}:
            metrics.FLAGS.labels(code).inc()
