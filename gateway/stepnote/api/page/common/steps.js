// The parts of a step as they are shown: its words, its flags, and its notes with their sources.

import { TEACHER_NOTICE, TEACHER_ONLY, isTeacherOnly } from "./audience.js";
import { h, tag, words } from "./dom.js";
import { NOTE_NAMES, NO_INSTRUCTION, detail, kindLabel, oneLine } from "./wording.js";

const UNTITLED = { narration: "The video's narration", person: "A reviewer" };

export function teacherTag() {
  return tag(TEACHER_ONLY, "teacher");
}

export function stepTags(step) {
  return [
    isTeacherOnly(step) && teacherTag(),
    kindLabel(step) && tag(kindLabel(step)),
    step.flags.length > 0 && tag("Needs checking", "check"),
  ];
}

/** For a learner, and above the instruction, so that it is read first. */
export function audienceLine(step) {
  return isTeacherOnly(step) && h("p", { class: "note audience" }, TEACHER_NOTICE);
}

export function instructionLine(step, lang) {
  if (!oneLine(step.instruction)) return h("p", { class: "instruction missing" }, NO_INSTRUCTION);
  return words("p", step.instruction, { class: "instruction", lang });
}

export function detailLine(step, lang) {
  return detail(step) && words("p", detail(step), { class: "detail", lang });
}

export function flagLine(flag, ...actions) {
  const text = h("p", {}, h("strong", {}, "Check: "), words("bdi", flag.message || flag.code));
  return h("div", { class: "note check" }, text, actions);
}

/** `cite(note)` gives what stands under each note. */
export function noteLines(step, lang, cite = quotedSources) {
  return Object.entries(NOTE_NAMES).map(([name, label]) => {
    const note = step[name];
    if (!oneLine(note?.text)) return null;
    const text = h("p", {}, h("strong", {}, `${label}: `), words("bdi", note.text, { lang }));
    return h("div", { class: `note ${name}` }, text, cite(note));
  });
}

/** Each source with its sentence. A note that is those very sentences does not repeat them. */
export function quotedSources(note) {
  if (!note.sources.length) return null;
  const quotes = note.sources.map((source) => oneLine(source.quote));
  const isQuotation = quotes.every(Boolean) && quotes.join(" ") === oneLine(note.text);
  const line = (source) =>
    h(
      "li",
      {},
      isQuotation ? "Word for word from " : source.kind === "person" ? "Edited by " : "Source: ",
      credited(source),
      !isQuotation && source.quote && words("q", source.quote),
    );
  return h("ul", { class: "sources" }, note.sources.map(line));
}

export function sourceName(source) {
  return source.title || UNTITLED[source.kind] || source.id || "Untitled source";
}

export function credited(source) {
  const name = words("bdi", sourceName(source));
  const link = { href: source.url, target: "_blank", rel: "noopener noreferrer" };
  const isWebAddress = /^https?:\/\/[^\s/]/i.test(source.url ?? "");
  const credit = source.credit && ` — ${source.credit}`;
  return [h("cite", {}, isWebAddress ? h("a", link, name) : name), credit];
}
