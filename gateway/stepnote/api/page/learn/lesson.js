// The learner view: the approved revision, read-only, with its safety notes first.

import { call } from "../common/api.js";
import { TEACHER_ONLY, teacherSteps } from "../common/audience.js";
import { button, fill, h, message, words } from "../common/dom.js";
import { EQUIPMENT_HEADING, equipmentItems, equipmentList } from "../common/equipment.js";
import { follow } from "../common/following.js";
import { Media } from "../common/media.js";
import { Player } from "../common/player.js";
import {
  audienceLine,
  detailLine,
  flagLine,
  instructionLine,
  noteLines,
  stepTags,
} from "../common/steps.js";
import { clock, day, stepAt, timeRange } from "../common/times.js";
import { capitalised, count, nameSteps } from "../common/wording.js";
import { References } from "./references.js";
import { safetyPause } from "./safety-pause.js";

const view = document.getElementById("view");

async function open() {
  const { job_id: jobId } = await call("GET", "/ui/api/session");
  const lesson = await call("GET", `/ui/api/jobs/${jobId}/lesson`);
  if (!lesson.document) {
    const reason = "A teacher still has to check its steps. Please come back later.";
    return fill(view, message("This lesson is not ready yet", reason));
  }
  show(lesson, await new Media(jobId).load());
}

function show(lesson, media) {
  const doc = lesson.document;
  document.title = doc.title;
  const player = new Player(media);
  player.offerCaptions(doc.transcript);
  const references = new References();
  const goTo = (number) => {
    player.seek(doc.steps[number - 1].start);
    items[number - 1].focus();
  };
  const before = beforeYouStart(lesson, references, goTo);
  const items = doc.steps.map((step, index) =>
    stepItem(step, index + 1, { doc, media, player, references }),
  );

  let current;
  player.addEventListener("time", () => {
    const item = items[doc.steps.indexOf(stepAt(doc.steps, player.time))];
    if (item === current) return;
    current?.removeAttribute("aria-current");
    item?.setAttribute("aria-current", "step");
    current = item;
    if (item && player.isPlaying) follow(item);
  });

  const facts = [
    capitalised(doc.subject ?? ""),
    count(doc.steps.length, "step"),
    `${clock(doc.duration)} video`,
    `Approved by ${doc.approval.by}, ${day(doc.approval.at)}`,
  ];
  const parts = [
    words("h1", doc.title, { lang: doc.language }),
    h("p", { class: "quiet" }, facts.filter(Boolean).join(" · ")),
    doc.warnings.map(({ message: text }) =>
      h("p", { class: "notice check" }, words("span", `Warning: ${text}`)),
    ),
    before,
    youWillNeed(doc, goTo),
    h(
      "div",
      { class: "columns" },
      h("div", { class: "side" }, player.element, player.hasVideo && safetyPause(doc, player)),
      h(
        "section",
        {},
        h("h2", { class: "unseen" }, "Steps"),
        h("ol", { class: "steps", role: "list" }, items),
      ),
    ),
    references.list(),
  ];
  fill(view, h("div", { class: "lesson" }, parts));
}

function beforeYouStart(
  { document: doc, before_you_start: precautions, without_note: unnoted },
  references,
  goTo,
) {
  const link = (numbers) => button(nameSteps(numbers), () => goTo(numbers[0]), { class: "link" });
  const line = (precaution) =>
    h(
      "li",
      {},
      words("bdi", precaution.text, { lang: doc.language }),
      references.cite(precaution),
      " ",
      link(precaution.steps),
    );
  const teachers = teacherSteps(doc);
  return h(
    "section",
    { class: "before" },
    h("h2", {}, "Before you start"),
    teachers.length > 0 &&
      h(
        "p",
        {},
        h("strong", {}, `${TEACHER_ONLY}: `),
        link(teachers),
        `. Do not do ${teachers.length === 1 ? "it" : "them"} yourself.`,
      ),
    precautions.length
      ? h("ul", {}, precautions.map(line))
      : h("p", {}, "These steps have no safety notes. That does not mean that they are safe."),
    unnoted.length > 0 &&
      h(
        "p",
        {},
        h("strong", {}, "Ask first: "),
        link(unnoted),
        ` ${unnoted.length === 1 ? "names" : "name"} a hazard for which there is no safety note.`,
      ),
  );
}

function youWillNeed(doc, goTo) {
  const items = equipmentItems(doc);
  if (items.length === 0) return null;
  const list = equipmentList(items, { lang: doc.language, goTo });
  return h("section", { class: "equipment" }, h("h2", {}, EQUIPMENT_HEADING), list);
}

function stepItem(step, number, { doc, media, player, references }) {
  const label = [
    h("strong", {}, `Step ${number}`),
    " ",
    h("span", { class: "time" }, timeRange(step)),
  ];
  const seek = button(label, () => player.seek(step.start), { class: "seek" });
  // A flag's own words are addressed to the teacher, so a learner is told what they mean.
  const doubt = h(
    "p",
    { class: "hint" },
    "This was not settled before the lesson was approved. Ask your teacher before you act on it.",
  );
  return h(
    "li",
    { class: step.flags.length ? "step flagged" : "step", tabindex: -1 },
    h("h3", {}, seek, stepTags(step)),
    audienceLine(step),
    h(
      "div",
      { class: "lead" },
      media.picture(step),
      instructionLine(step, doc.language),
      detailLine(step, doc.language),
    ),
    step.flags.map((flag, index) => flagLine(flag, index === step.flags.length - 1 && doubt)),
    noteLines(step, doc.language, (note) => references.cite(note)),
  );
}

open().catch((error) => {
  const again = error.isPassing && button("Try again", () => location.reload());
  fill(view, message("This lesson cannot be opened", error.message, again));
});
