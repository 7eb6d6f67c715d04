"""`stepnote serve`."""

import logging
from argparse import Namespace
from contextlib import suppress

from stepnote.api.server import prepare, serve
from stepnote.cli.console import complain
from stepnote.jobs.deployment import Deployment
from stepnote.jobs.monitoring.reporting import start_reporting
from stepnote.settings import load_serving

log = logging.getLogger(__name__)


def main(arguments: Namespace) -> int:
    serving = load_serving(host=arguments.host, port=arguments.port, data=arguments.data)
    deployment = Deployment(serving)
    prepare(deployment)
    start_reporting(deployment, "stepnote-api")

    def announce(address: str) -> None:
        kept = "" if deployment.is_cluster else f" Its data is in {serving.server.data}."
        say = log.info if serving.server.logs == "json" else complain
        say(f"stepnote is at {address} and its API at {address}/docs.{kept}")

    with suppress(KeyboardInterrupt):  # which is how a server is meant to end
        serve(deployment, announce)
    return 0
