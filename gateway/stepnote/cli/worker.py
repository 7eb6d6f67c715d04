"""`stepnote worker`."""

import logging
from argparse import Namespace

from stepnote.errors import InputError
from stepnote.jobs.deployment import Deployment
from stepnote.jobs.monitoring import metrics
from stepnote.jobs.monitoring.reporting import start_reporting
from stepnote.jobs.queues.celery import run_worker
from stepnote.settings import load_serving

log = logging.getLogger(__name__)


def main(arguments: Namespace) -> int:
    serving = load_serving(data=arguments.data)
    if serving.queue.url is None:
        raise InputError(
            "A worker needs a queue; set STEPNOTE_QUEUE__URL, or just run `stepnote serve`, "
            "which has a worker of its own."
        )
    deployment = Deployment(serving)
    deployment.require_tables()
    deployment.blobs.check()
    deployment.database.engine.dispose()  # the child must not inherit its connections
    metrics.require_port(serving.server)
    start_reporting(deployment, "stepnote-worker")
    log.info("Waiting for jobs, with the %s profile.", deployment.settings.profile)
    run_worker(serving)
    return 0
