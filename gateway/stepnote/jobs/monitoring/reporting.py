"""Turns a process's logs and traces on."""

from stepnote import tracing
from stepnote.jobs.deployment import Deployment
from stepnote.logs import show_service_logs


def start_reporting(deployment: Deployment, service: str) -> None:
    as_json = deployment.serving.server.logs == "json"
    show_service_logs(deployment.serving, deployment.settings, as_json=as_json)
    tracing.start(service)
