"""What a worker tells Prometheus. No label names a tenant, a job or an address."""

import logging
import socket

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    start_http_server,
)

from stepnote.errors import InputError
from stepnote.settings.serving import Server

log = logging.getLogger(__name__)

REGISTRY = CollectorRegistry()
ProcessCollector(registry=REGISTRY)

RUNNING = Gauge("stepnote_worker_jobs", "Jobs that this worker runs", registry=REGISTRY)
STAGE_SECONDS = Histogram(
    "stepnote_stage_seconds",
    "A job's time in a stage",
    ["stage"],
    buckets=(0.1, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 900, 3600),
    registry=REGISTRY,
)
CALLS = Counter(
    "stepnote_model_calls_total", "Calls that have ended", ["role", "outcome"], registry=REGISTRY
)
CALL_SECONDS = Histogram(
    "stepnote_model_call_seconds",
    "A call's time, with its waits and retries",
    ["role"],
    buckets=(0.02, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300),
    registry=REGISTRY,
)
TOKENS = Counter(
    "stepnote_model_tokens_total",
    "As the model servers count them; cached is the part of prompt that their prefix cache held",
    ["role", "kind"],
    registry=REGISTRY,
)
STEPS = Counter(
    "stepnote_steps_total", "Steps written, or reused from a checkpoint", ["how"], registry=REGISTRY
)
FLAGS = Counter("stepnote_flags_total", "Written steps with a flag", ["code"], registry=REGISTRY)
VIDEO_SECONDS = Counter(
    "stepnote_video_seconds_total", "The length of the videos begun afresh", registry=REGISTRY
)

# Prometheus sees no increase in a series that is new, so those that alerts read start at zero.
STEPS.labels("written")
STEPS.labels("reused")
FLAGS.labels("model_failed")


def require_port(server: Server) -> None:
    """Asked before the worker's own process starts, where the failure would only be logged."""
    if server.metrics_port is None:
        return
    family = socket.AF_INET6 if ":" in server.host else socket.AF_INET
    try:
        socket.create_server((server.host, server.metrics_port), family=family).close()
    except OSError:
        raise InputError(
            f"Port {server.metrics_port} of {server.host} cannot be used for the worker's metrics; "
            "give each worker a free one in STEPNOTE_SERVER__METRICS_PORT."
        ) from None


def serve(server: Server) -> None:
    """In the process that runs the jobs, so that an answer also shows it to be alive."""
    if server.metrics_port is None:
        return
    try:
        start_http_server(server.metrics_port, server.host, REGISTRY)
    except OSError as error:
        log.error("The worker's metrics cannot be served on %d: %s", server.metrics_port, error)
