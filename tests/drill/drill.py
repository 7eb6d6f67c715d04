"""Sends the jobs in waves, and strikes each wave with a fault."""

import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from tests.drill.faults import Faults
from tests.drill.traffic import Traffic
from tests.drill.verdict import Verdict
from tests.drill.witness import Witness
from tests.fakes.models import FakeModels
from tests.fakes.platform import FakePlatform
from tests.stack.processes import until
from tests.stack.site import Site
from tests.stack.stores import Stores

_JOBS_A_ROUND = 300  # a round has each fault once
# With a shorter lease, a busy machine starves workers until they are taken for dead.
_SETTINGS = {"JOBS__LEASE": 15, "JOBS__WEBHOOK_PAUSES": "0.2,0.2,0.5,1,2,4"}


def run_drill(folder, jobs, seed, *, workers=3, without=()):
    """`without` names faults to leave out."""
    with (
        Stores() as stores,
        FakeModels() as models,
        FakePlatform() as platform,
        Site(folder, models, stores, workers=workers, **_SETTINGS) as site,
        Witness(site, models) as witness,
        ThreadPoolExecutor(1) as sender,
    ):
        began = time.monotonic()
        traffic = Traffic(site, platform, seed)
        faults = Faults(site, models, traffic, witness)
        plan = _plan(faults, max(jobs // _JOBS_A_ROUND, 1), random.Random(seed))
        plan = [fault for fault in plan if fault.__name__ not in without]
        for number, fault in enumerate(plan):
            waves = len(plan) - number
            # Each fault sends one job of its own.
            count = max((jobs - len(traffic.sent)) // waves - 1, 0)
            print(f"{time.monotonic() - began:5.0f} s  {fault.__name__}", file=sys.stderr)
            wave = sender.submit(traffic.send, count)
            fault()
            wave.result()
            _let_the_queue_shorten(site, to=max(count // 2, 10))
        _let_the_queue_shorten(site, to=0)
        verdict = Verdict(site, platform, traffic, witness, faults)
        verdict.figures["Seconds"] = round(time.monotonic() - began)
        return verdict


def _plan(faults, rounds, chance):
    plan = []
    for _ in range(rounds):
        # These come first, since a webhook that they cut off is not sent again for a while.
        early, late = faults.of_the_outbox(), faults.of_the_workers()
        plan += chance.sample(early, len(early)) + chance.sample(late, len(late))
    return plan


def _let_the_queue_shorten(site, to):
    def unfinished():
        return site.sql("select count(*) from jobs where status in ('queued', 'running')")[0][0]

    while (left := unfinished()) > to:
        until(lambda: unfinished() < left, 120, f"the end of one of {left} jobs")
