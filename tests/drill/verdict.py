"""What must hold once the drill's jobs have ended, as its platforms and its operator see it."""

import json
from collections import Counter, defaultdict
from contextlib import suppress
from datetime import UTC, datetime

from standardwebhooks import Webhook, WebhookVerificationError

from stepnote.jobs.videos import blob_key
from stepnote.settings.serving import Jobs
from tests.drill.faults import STALE
from tests.stack.processes import until

_SETTLING_SECONDS = 90


class Verdict:
    def __init__(self, site, platform, traffic, witness, faults):
        self.figures, self.problems = {}, []
        self._site, self._traffic = site, traffic
        self._judge_results()
        self._judge_faults(faults)
        self._judge_checkpoints(witness)
        self._judge_webhooks(platform)
        self._judge_leftovers()

    def _require(self, holds, problem):
        if not holds:
            self.problems.append(problem)

    def _judge_results(self):
        traffic, found = self._traffic, defaultdict(list)
        for api in traffic.tenants:
            for job in _all_jobs(api):
                found[job["custom_id"]].append(job)
        self._require(found.keys() <= traffic.sent.keys(), "There are jobs that nobody sent.")
        for sent in traffic.sent.values():
            jobs = found[sent.title]
            if len(jobs) != 1 or sent.id not in (None, jobs[0]["id"]):
                self.problems.append(f"{sent.title} became {[job['id'] for job in jobs]}.")
                continue
            job = jobs[0]
            sent.id = job["id"]
            if sent.is_poison:
                ending = ((job["error"] or {}).get("code"), job["tries"], job["revision"])
                is_right = ending == ("worker_crashed", Jobs().tries, None)
            else:
                is_right = (job["status"], job["revision"]) == ("succeeded", 1)
                is_right = is_right and _is_its_own(sent.api.document(job), sent)
            self._require(is_right, f"{sent.title} did not end as it should: {job}")
        for batch in traffic.batches:
            lines = batch.api.get(f"/v1/batches/{batch.id}/results").text.splitlines()
            ids = [json.loads(line)["id"] for line in lines]
            self._require(ids == [row.id for row in batch.rows], f"{batch.id} has other rows.")

        statuses = Counter(job["status"] for jobs in found.values() for job in jobs)
        batched = sum(len(batch.rows) for batch in traffic.batches)
        self.figures |= {
            "Jobs": f"{len(traffic.sent)} from {len(traffic.tenants)} tenants, "
            f"{batched} of them in {len(traffic.batches)} batches",
            "Their videos": _listed(traffic.ways),
            "Their ends": _listed(statuses),
            "Requests sent again": traffic.resent,
        }

    def _judge_faults(self, faults):
        for fault, running in sorted(faults.in_flight.items()):
            self.figures[f"{fault}: jobs running"] = ", ".join(map(str, running))
            self._require(all(running), f"{fault} struck no job.")
        self.figures["Crashes by each poisoned job"] = ", ".join(map(str, faults.crashes))
        is_bounded = all(0 < crashes <= Jobs().tries for crashes in faults.crashes)
        self._require(is_bounded, f"The poisoned jobs crashed {faults.crashes} workers.")
        stale = self._site.sql("select job_id from records where body like :w", w=f"%{STALE}%")
        self.figures["Writes kept from thawed workers"] = len(stale)
        self._require(not stale, f"A thawed worker wrote to {stale}.")
        for program in (self._site.api, *self._site.workers):
            self._require(program.process.poll() is None, f"{program.log_file.stem} has ended.")
        for sign in ("met a fault", "A request failed", "Housekeeping failed", "never retrieved"):
            self._require(sign not in self._site.logs, f"A log says {sign!r}.")

    def _judge_checkpoints(self, witness):
        self.figures |= {
            "Model calls": witness.calls,
            "Checkpoints seen in unfinished jobs": len(witness.checkpoints),
            "Model calls for a checkpointed step": len(witness.repeated),
        }
        for title, kind, step in witness.repeated:
            self.problems.append(f"Step {step} of {title} was {kind} again after its checkpoint.")

    def _judge_webhooks(self, platform):
        pending = "select id from deliveries where due_at is not null"
        self._settle(lambda: self._site.sql(pending), "Webhooks are still due")
        visits = defaultdict(list)
        for visit in platform.visits:
            visits[platform.url + visit.path].append(visit)
        traffic, ids, attempts = self._traffic, set(), 0
        secrets = {api: api.ok("GET", "/v1/webhook-secret")["secret"] for api in traffic.tenants}
        awaited = [(batch, "batch.completed") for batch in traffic.batches]
        for job in traffic.sent.values():
            awaited.append((job, "job.failed" if job.is_poison else "job.succeeded"))
        for sent, kind in awaited:
            own = visits[sent.webhook_url]
            told = {(v.headers["webhook-id"], v.event["type"], v.event["data"]["id"]) for v in own}
            self._require(len(own) > sent.refusals, f"No webhook of {sent.id} was taken.")
            self._require([t[1:] for t in told] == [(kind, sent.id)], f"{sent.id} was told {told}.")
            is_signed = all(_is_signed(visit, secrets[sent.api]) for visit in own)
            self._require(is_signed, f"A webhook of {sent.id} has a wrong signature.")
            ids |= {message_id for message_id, *_ in told}
            attempts += len(own)
        self._require(len(ids) == len(awaited), f"{len(awaited)} events had {len(ids)} ids.")
        self.figures["Webhooks"] = f"{len(ids)} of {len(awaited)}, in {attempts} attempts"

    def _judge_leftovers(self):
        site = self._site
        self._settle(lambda: scratch_files(site), "Scratch files are left")
        trash = {row.key for row in site.sql("select key from trash")}
        rows = site.sql("select id from videos union select id from previews where kind = 'stills'")
        wanted = {blob_key(row.id) for row in rows} | set(self._traffic.keys.values())
        stored = set(site.stored_files())
        self._require(wanted <= stored, f"Blobs are lost: {wanted - stored}")
        self._require(not (stray := stored - wanted - trash), f"Blobs have no row: {stray}")
        unused = site.sql("select id from videos except select video_id from jobs")
        # Each tenant uploads one beforehand, which a very short drill may never name.
        self._require(len(unused) <= len(self._traffic.tenants), f"Videos have no job: {unused}")
        self.figures["Blobs"] = (
            f"{len(stored)}: {len(stored & trash)} in the trash, {len(stray)} stray"
        )
        self.figures["Scratch files left"] = len(scratch_files(site))

    def _settle(self, left, problem):
        try:
            until(lambda: not left(), _SETTLING_SECONDS)
        except AssertionError:
            self.problems.append(f"{problem}: {left()[:5]}")


def scratch_files(site):
    """A living process keeps an empty folder and its lock."""
    with suppress(FileNotFoundError):  # one was removed meanwhile
        return list((site.data / "tmp").glob("*/*"))
    return scratch_files(site)


def _all_jobs(api):
    wanted = {"limit": 200}
    while True:
        page = api.ok("GET", "/v1/jobs", params=wanted)
        yield from page["items"]
        if not page["next_cursor"]:
            return
        wanted["cursor"] = page["next_cursor"]


def _is_its_own(document, sent):
    steps = document["steps"]
    # The fake embedder knows no meanings, so any step may look hazardous to it.
    flags = {flag["code"] for step in steps for flag in step["flags"]} - {"hazard_without_note"}
    lines = [step["instruction"] for step in steps]
    return (document["title"], lines) == (sent.title, list(sent.lines)) and not flags


def _is_signed(visit, secret):
    """The library refuses what is five minutes old, so an older one is signed again to compare."""
    webhook, headers = Webhook(secret), visit.headers
    with suppress(WebhookVerificationError):
        return bool(webhook.verify(visit.body, headers))
    when = datetime.fromtimestamp(int(headers["webhook-timestamp"]), UTC)
    signature = webhook.sign(headers["webhook-id"], when, visit.body.decode())
    return signature == headers["webhook-signature"]


def _listed(counts):
    return ", ".join(f"{count} {name}" for name, count in counts.most_common())
