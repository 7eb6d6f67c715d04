"""`stepnote serve`."""

from argparse import Namespace
from contextlib import suppress

from stepnote.api.server import prepare, serve
from stepnote.cli.console import complain
from stepnote.jobs.deployment import Deployment
from stepnote.logs import show_service_logs
from stepnote.settings import load_serving


def main(arguments: Namespace) -> int:
    serving = load_serving(host=arguments.host, port=arguments.port, data=arguments.data)
    deployment = Deployment(serving)
    prepare(deployment)
    show_service_logs()

    def announce(address: str) -> None:
        kept = "" if deployment.is_cluster else f" Its data is in {serving.server.data}."
        complain(f"stepnote is at {address} and its API at {address}/docs.{kept}")

    with suppress(KeyboardInterrupt):  # which is how a server is meant to end
        serve(deployment, announce)
    return 0
