"""The Compose files, as Compose itself reads them."""

import json
import os
import shutil
import subprocess

from tests.deploy.dockerfile import ROOT
from tests.deploy.programs import need

VARIANTS = {"80gb": [], "24gb": ["24gb"], "cpu": ["cpu"]}
VLLM_ROLES = ("vlm", "aggregator", "expstar", "speech")


def checkout(folder, *, secrets=True):
    """What an operator has, with none of this developer's own .env or settings."""
    for name in ("compose", "monitoring"):
        shutil.copytree(ROOT / name, folder / name)
    for name in ("docker-compose.yml", "Makefile", "pyproject.toml"):
        shutil.copy(ROOT / name, folder)
    if secrets:
        subprocess.run([need("make"), "secrets"], cwd=folder, check=True, capture_output=True)
    return folder


def config(folder, *additions):
    files = ["docker-compose.yml", *(f"compose/{name}.yml" for name in additions)]
    variables = {"PATH": os.environ["PATH"], "COMPOSE_FILE": os.pathsep.join(files)}
    command = [need("docker-compose"), "--profile=tools", "config", "--format=json"]
    return subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)


def services_of(folder, *additions):
    result = config(folder, *additions)
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout)["services"]
