"""The overlays as Kustomize renders them, and a real API server with no nodes."""

import json
import os
import secrets
import subprocess
from contextlib import ExitStack, contextmanager
from functools import cache

import yaml
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.deploy.dockerfile import ROOT
from tests.deploy.programs import need
from tests.stack.processes import Program, free_port

OVERLAYS = ("overlays/cpu", "overlays/gpu", "site")


@cache
def rendered(overlay):
    command = [need("kubectl"), "kustomize", ROOT / "k8s" / overlay]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    return list(yaml.safe_load_all(result.stdout))


def of_kind(overlay, kind):
    return {item["metadata"]["name"]: item for item in rendered(overlay) if item["kind"] == kind}


def pods_of(overlay):
    """Each workload's template."""
    pods = {}
    for item in rendered(overlay):
        spec = item.get("spec", {})
        if template := spec.get("jobTemplate", {"spec": spec})["spec"].get("template"):
            pods[item["metadata"]["name"]] = template
    return pods


def selects(selector, labels):
    rules = selector.get("matchExpressions", [])
    assert all(rule["operator"] == "In" for rule in rules)
    has_labels = selector.get("matchLabels", {}).items() <= labels.items()
    return has_labels and all(labels.get(rule["key"]) in rule["values"] for rule in rules)


def may_connect(overlay, source, target, port):
    """By the network policies. `source` is a pod's name, or a namespace's and a slash."""
    labels = {name: pod["metadata"]["labels"] for name, pod in pods_of(overlay).items()}

    def is_peer(peer, name):
        if name.endswith("/"):
            own = {"kubernetes.io/metadata.name": name[:-1]}
            return "namespaceSelector" in peer and selects(peer["namespaceSelector"], own)
        return "podSelector" in peer and selects(peer["podSelector"], labels[name])

    def covers(ports):
        return ports["port"] <= port <= ports.get("endPort", ports["port"])

    def allows(own, way, side, other):
        return any(
            any(is_peer(peer, other) for peer in rule[side]) if side in rule else True
            for policy in of_kind(overlay, "NetworkPolicy").values()
            if selects(policy["spec"]["podSelector"], labels[own])
            for rule in policy["spec"].get(way, [])
            if "ports" not in rule or any(map(covers, rule["ports"]))
        )

    may_leave = source.endswith("/") or allows(source, "egress", "to", target)
    return may_leave and allows(target, "ingress", "from", source)


@contextmanager
def api_server(folder):
    """Gives a function that runs kubectl against it."""
    kubectl, token = need("kubectl", "etcd", "kube-apiserver"), secrets.token_hex(16)
    store, peer, port = f"http://127.0.0.1:{free_port()}", free_port(), free_port()
    (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    key = rsa.generate_private_key(65537, 2048).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    (folder / "accounts.key").write_bytes(key)
    flags = {
        "etcd": f"""--data-dir=etcd --listen-client-urls={store} --advertise-client-urls={store}
            --listen-peer-urls=http://127.0.0.1:{peer}""",
        "kube-apiserver": f"""--etcd-servers={store} --cert-dir=. --secure-port={port}
            --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --endpoint-reconciler-type=none
            --service-cluster-ip-range=10.96.0.0/24 --token-auth-file=tokens.csv
            --service-account-issuer=local --service-account-key-file=accounts.key
            --service-account-signing-key-file=accounts.key""",
    }

    def run(*arguments, given=None):
        place = [f"--server=https://127.0.0.1:{port}", f"--token={token}", "--cache-dir=cache"]
        return subprocess.run(
            [kubectl, *place, "--certificate-authority=apiserver.crt", *map(str, arguments)],
            input=given and json.dumps({"apiVersion": "v1", "kind": "List", "items": given}),
            env={"KUBECONFIG": os.devnull},  # never the developer's own cluster
            cwd=folder,
            capture_output=True,
            text=True,
        )

    with ExitStack() as started:
        for name, text in flags.items():
            program = Program([need(name), *text.split()], folder / f"{name}.log", cwd=folder)
            started.callback(program.start().kill)
        program.wait_until(lambda: run("get", "--raw=/readyz").returncode == 0, pause=0.5)
        yield run
