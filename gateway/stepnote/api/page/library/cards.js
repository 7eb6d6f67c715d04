// A video, or a step that was found, as the library lists it.

import { call, withQuery } from "../common/api.js";
import { button, fill, h, refill, tag, words } from "../common/dom.js";
import { Media } from "../common/media.js";
import { stepTags } from "../common/steps.js";
import { clock, day, timeRange } from "../common/times.js";
import { NO_INSTRUCTION, count } from "../common/wording.js";
import { approvalTag, confirmDeletion, isUnfinished, statusTag, titleOf } from "./jobs.js";

const POLL_PAUSE = 4000;

export function jobCard(first, { signal, onDeleted }) {
  const picture = h("div", { class: "thumbnail" });
  const text = h("div", { class: "about" });
  const card = h("li", { class: "card" }, picture, text);
  const removed = () => {
    card.remove();
    onDeleted();
  };

  function show(job) {
    const flags = Object.values(job.flags).reduce((sum, number) => sum + number, 0);
    const title = titleOf(job);
    const facts = [job.duration && clock(job.duration), day(job.created_at)].filter(Boolean);
    const remove = { class: "small subtle", "aria-label": `Delete ${title}`, "data-key": "delete" };
    refill(
      text,
      h("h2", {}, words("a", title, { href: `#/jobs/${job.id}`, "data-key": "open" })),
      h(
        "p",
        { class: "facts" },
        statusTag(job),
        flags > 0 && tag(count(flags, "flag"), "check"),
        isUnfinished(job) && (job.waiting?.message ?? job.progress?.stage),
      ),
      h(
        "p",
        { class: "facts last" },
        facts.join(" · "),
        button("Delete", () => confirmDeletion(job, removed), remove),
      ),
    );
    if (job.video_id && !picture.firstChild) {
      illustrate(picture, new Media(job.id).load(signal), { start: 0, end: job.duration ?? 0 });
    }
    if (isUnfinished(job)) setTimeout(() => poll(job), POLL_PAUSE);
  }

  async function poll(job) {
    if (!card.isConnected) return;
    try {
      show(document.hidden ? job : await call("GET", `/v1/jobs/${job.id}`, { signal }));
    } catch (error) {
      if (error.isPassing) show(job);
    }
  }

  show(first);
  return card;
}

export function matchCard(match, { signal, media }) {
  const picture = h("div", { class: "thumbnail" });
  if (!media.has(match.job_id)) media.set(match.job_id, new Media(match.job_id).load(signal));
  illustrate(picture, media.get(match.job_id), match);
  const href = withQuery(`#/jobs/${match.job_id}`, { step: match.step_id, t: match.start });
  const text = h(
    "div",
    { class: "about" },
    h("h2", {}, words("a", match.instruction || NO_INSTRUCTION, { href })),
    h("p", { class: "quiet" }, words("bdi", match.title), ` · ${timeRange(match)}`),
    h("p", { class: "facts" }, approvalTag(match.approved), stepTags(match)),
  );
  return h("li", { class: "card" }, picture, text);
}

async function illustrate(holder, loading, span) {
  const media = await loading.catch(() => null); // a card does without its picture
  fill(holder, media?.picture(span));
}
