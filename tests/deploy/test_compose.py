import re
from collections import Counter

import pytest

from tests.deploy.compose import VARIANTS, VLLM_ROLES, checkout, config, services_of
from tests.deploy.dockerfile import OURS, ROOT, VLLM, stage_of
from tests.deploy.manual import PAGE

each_variant = pytest.mark.parametrize("additions", VARIANTS.values(), ids=VARIANTS)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return checkout(tmp_path_factory.mktemp("checkout"))


@each_variant
def test_compose_accepts_it_and_only_the_api_is_published(folder, additions):
    def published(*more):
        services = services_of(folder, *additions, *more)
        return {n: p["host_ip"] for n, s in services.items() for p in s.get("ports", [])}

    assert published() == {"api": "127.0.0.1"}
    assert published("monitoring") == {"api": "127.0.0.1", "grafana": "127.0.0.1"}


@each_variant
def test_each_image_of_ours_is_built_by_one_service_from_its_own_stage(folder, additions):
    ours = [s for s in services_of(folder, *additions).values() if stage_of(s["image"])]
    built = [service for service in ours if "build" in service]
    assert sorted(s["image"] for s in built) == sorted({s["image"] for s in ours})
    for service in built:
        assert stage_of(service["image"]).name == service["build"].get("target", "vllm")


def test_no_secret_has_a_default_and_each_checkout_gets_its_own(folder, tmp_path):
    made = dict(line.split("=") for line in (folder / ".env").read_text().split())
    assert (folder / ".env").stat().st_mode & 0o077 == 0
    other = (checkout(tmp_path) / ".env").read_text()
    for name, secret in made.items():
        assert len(secret) >= 32 and secret not in other
        (tmp_path / ".env").write_text(re.sub(rf"{name}=.*\n", "", other))
        result = config(tmp_path, "monitoring")
        assert result.returncode and name in result.stderr and "make secrets" in result.stderr


def test_the_cpu_variant_has_no_vllm_and_its_worker_holds_the_models(folder):
    services = services_of(folder, "cpu")
    assert not set(VLLM_ROLES) & set(services) and "nvidia" not in str(services)
    worker = services["worker"]
    assert stage_of(worker["image"]).name == "full"
    assert "/cache" in [volume["target"] for volume in worker["volumes"]]
    assert not any(worker["environment"][f"STEPNOTE_{r.upper()}__URL"] for r in VLLM_ROLES)


@pytest.mark.parametrize(("variant", "column"), [("80gb", -2), ("24gb", -1)])
def test_the_shares_of_each_card_fit_and_are_the_manuals(folder, variant, column):
    services, cards = services_of(folder, *VARIANTS[variant]), Counter()
    for role in VLLM_ROLES:
        share = re.search(r"utilization=([\d.]+)", " ".join(services[role]["command"]))[1]
        [[card]] = [
            device["device_ids"]
            for device in services[role]["deploy"]["resources"]["reservations"]["devices"]
        ]
        cards[card] += float(share)
        row = re.search(rf"(?m)^\| `{role}` \|(.*)\|$", PAGE)[1].split("|")
        assert share in row[column]
    assert max(cards.values()) <= 0.95


def test_no_image_runs_as_root_or_starts_from_a_floating_tag():
    for stage in (OURS["gateway"], OURS["services"], OURS["full"], VLLM["vllm"]):
        assert stage.user == "2000:0"
    for stage in (OURS["base"], VLLM["vllm"]):
        assert re.search(r":v?\d+\.\d+\.\d+", stage.parent)
    lines = (ROOT / "constraints.txt").read_text().splitlines()[1:]
    assert all(re.fullmatch(r"[\w.-]+==[\w.]+", line) for line in lines)
