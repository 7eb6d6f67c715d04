"""The PromQL of the alerts and the dashboard, and the names in it."""

import json
import re

import yaml

from tests.deploy.dockerfile import ROOT

_RULES = yaml.safe_load((ROOT / "monitoring/alerts.yml").read_bytes())
_DASHBOARD = json.loads((ROOT / "monitoring/grafana/stepnote.json").read_bytes())
_GROUPING = r"\b(?:by|on) \(([^)]*)\)"

ALERTS = {rule["alert"]: rule["expr"] for group in _RULES["groups"] for rule in group["rules"]}
PANELS = [target["expr"] for panel in _DASHBOARD["panels"] for target in panel.get("targets", [])]
# `make replay` looks for these in vLLM's own source.
VLLM_METRICS = (
    "vllm:num_requests_waiting",
    "vllm:num_requests_running",
    "vllm:kv_cache_usage_perc",
)


def metrics_in(query):
    bare = re.sub(rf"{_GROUPING}|\{{[^}}]*\}}|\[[^]]*\]", " ", query)
    return set(re.findall(r"\b[A-Za-z][\w:]*+(?!\s*\()", bare)) - {"and", "unless"}


def labels_in(query):
    grouped = " ".join(re.findall(_GROUPING, query))
    return {*re.findall(r"\w+", grouped), *re.findall(r'(\w+)=~?"', query)}
