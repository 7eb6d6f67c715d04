"""The alerts, the dashboard and KEDA's queries, held against the code and run by Prometheus."""

import json
import re
import subprocess

import prometheus_client
import pytest
import yaml

from stepnote.api import observing
from stepnote.jobs.deployment import Deployment
from stepnote.jobs.monitoring import metrics
from stepnote.jobs.monitoring.standing import Standing
from stepnote.settings.serving import Serving
from stepnote_services import metrics as service_metrics
from tests.deploy.dockerfile import ROOT
from tests.deploy.kubernetes import of_kind
from tests.deploy.manual import PAGE
from tests.deploy.programs import need
from tests.deploy.queries import ALERTS, PANELS, VLLM_METRICS, labels_in, metrics_in

# Each series has 90 values, one a minute.
_WELL = {
    'up{job="api"}': "1x90",
    'up{job="worker"}': "1x90",
    'up{job="vlm"}': "1x90",
    'up{job="retriever",instance="a"}': "1x90",
    'stepnote_service_ready{job="retriever",instance="a"}': "1x90",
    'stepnote_http_requests_total{status="200"}': "0+100x90",
    'stepnote_http_requests_total{status="503"}': "0+1x90",
    'stepnote_store_up{store="bucket"}': "1x90",
    'stepnote_outage_seconds{reason="models"}': "0x90",
    'stepnote_jobs{status="queued"}': "50x90",
    'stepnote_jobs{status="running"}': "4x90",
    "stepnote_queue_age_seconds": "3600x90",
    'vllm:num_requests_waiting{job="vlm"}': "5x90",
    'stepnote_jobs_failed{code="invalid_input"}': "20x90",
    'stepnote_steps_total{how="written"}': "0+50x90",
    'stepnote_flags_total{code="model_failed"}': "0+1x90",
    'stepnote_base_stale{base="school"}': "0x90",
    "stepnote_webhooks_pending": "10x90",
}
_TROUBLES = [
    (None, {}),
    ("ApiDown", {'up{job="api"}': "1x20 stale"}),
    ("ApiErrors", {'stepnote_http_requests_total{status="503"}': "0+20x90"}),
    ("StoreDown", {'stepnote_store_up{store="bucket"}': "0x90"}),
    ("WorkersDown", {'up{job="worker"}': "0x90"}),
    ("ModelServerDown", {'up{job="vlm"}': "1x20 stale"}),
    ("ModelServerDown", {'stepnote_service_ready{job="retriever",instance="a"}': "0x90"}),
    ("JobsWaiting", {'stepnote_outage_seconds{reason="models"}': "0+60x90"}),
    ("QueueStuck", {'stepnote_jobs{status="running"}': "0x90"}),
    ("QueueOld", {"stepnote_queue_age_seconds": "14000+60x90"}),
    ("ModelQueueLong", {'vllm:num_requests_waiting{job="vlm"}': "40x90"}),
    ("JobsFailing", {'stepnote_jobs_failed{code="worker_crashed"}': "3x90"}),
    ("StepsFailing", {'stepnote_flags_total{code="model_failed"}': "0+10x90"}),
    ("BaseStale", {'stepnote_base_stale{base="school"}': "1x90"}),
    ("WebhooksPiling", {"stepnote_webhooks_pending": "500x90"}),
]


@pytest.fixture(scope="module")
def queries():
    scalers = of_kind("overlays/gpu", "ScaledObject").values()
    triggers = [t for s in scalers for t in s["spec"]["triggers"] if t["type"] == "prometheus"]
    return [*ALERTS.values(), *PANELS, *(trigger["metadata"]["query"] for trigger in triggers)]


@pytest.fixture(scope="module")
def reported(tmp_path_factory):
    """Each metric of ours, and its labels."""
    deployment = Deployment(Serving(server={"data": tmp_path_factory.mktemp("data")}))
    deployment.require_tables()
    found = {family.name: set(family._labelnames) for family in Standing(deployment).collect()}
    for module in (observing, metrics, service_metrics):
        for metric in vars(module).values():
            if isinstance(metric, prometheus_client.metrics.MetricWrapperBase):
                [family], labels = metric.describe(), set(metric._labelnames)
                endings = {"counter": ["_total"], "histogram": ["_bucket", "_sum", "_count"]}
                found |= {family.name + end: labels for end in endings.get(family.type, [""])}
    return found


def promtool(*arguments):
    result = subprocess.run([need("promtool"), *arguments], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_every_metric_and_label_in_a_query_is_reported(queries, reported):
    process = "process_resident_memory_bytes"
    others = {name: set() for name in ("up", process, *VLLM_METRICS)}
    known = reported | others | {"ALERTS": {"alertname", "alertstate"}}
    for query in queries:
        used = metrics_in(query)
        assert used and used <= set(known), query
        labels = {"job", "instance", "le"}.union(*(known[name] for name in used))
        assert labels_in(query) <= labels, query


def test_every_value_that_a_query_selects_is_in_the_code(queries):
    source = "".join(path.read_text("utf-8") for path in ROOT.glob("[gs]*/stepnote*/**/*.py"))
    parts = of_kind("overlays/gpu", "Deployment")
    selected = re.findall(r'(\w+)=~?"([^"]+)"', " ".join(queries))
    assert len(selected) > 10
    for label, values in selected:
        for value in values.split("|"):
            if label == "job":
                assert value in parts
            elif value not in ("firing", "5.."):
                assert re.search(rf'"{value}"|[( ]{value}=', source), (label, value)


def test_the_manual_has_every_alert_and_metric(reported):
    assert set(re.findall(r"(?m)^\| `([A-Z][a-z]\w+)` \|", PAGE)) == set(ALERTS)
    manual = PAGE + (ROOT / "docs/services.md").read_text("utf-8")
    names = {re.sub(r"_(bucket|sum|count)$", "", name) for name in reported}
    assert set(re.findall(r"`(stepnote_\w+)`", manual)) == names


def test_prometheus_reads_its_configs_and_every_query(queries, tmp_path):
    for name in ("compose/prometheus.yml", "k8s/base/prometheus-config.yaml"):
        # Debian's promtool is built without Kubernetes' discovery.
        text = re.sub(r" +kubernetes_sd_configs: .*\n", "", (ROOT / name).read_text("utf-8"))
        (tmp_path / "config.yml").write_text(text)
        promtool("check", "config", "--syntax-only", tmp_path / "config.yml")
    texts = {query.replace("$__rate_interval", "1m") for query in queries}
    rules = [{"record": f"query{n}", "expr": text} for n, text in enumerate(texts)]
    (tmp_path / "rules.yml").write_text(json.dumps({"groups": [{"name": "all", "rules": rules}]}))
    promtool("check", "rules", tmp_path / "rules.yml")


def test_each_alert_fires_on_its_own_trouble_and_on_no_other(tmp_path):
    def case(alert, changes):
        firing = [{"labels": f'{{alertname="{alert}"}}', "value": 1}] if alert else []
        query = 'max by (alertname) (ALERTS{alertstate="firing"})'
        return {
            "interval": "1m",
            "input_series": [{"series": s, "values": v} for s, v in (_WELL | changes).items()],
            "promql_expr_test": [{"expr": query, "eval_time": "90m", "exp_samples": firing}],
        }

    assert {alert for alert, _ in _TROUBLES} == {None, *ALERTS}
    tests = {
        "rule_files": [str(ROOT / "monitoring/alerts.yml")],
        "evaluation_interval": "10m",
        "tests": [case(*trouble) for trouble in _TROUBLES],
    }
    (tmp_path / "tests.yml").write_text(yaml.safe_dump(tests))
    promtool("test", "rules", tmp_path / "tests.yml")
