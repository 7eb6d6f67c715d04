// Builds elements. A string always becomes a text node, so no text can turn into markup.

import { randomId } from "./ids.js";

export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return fill(element, children);
}

/** Replaces the children. Empty ones are skipped, so `condition && child` works. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

/** As `fill`, but the focus stays on the control with the same `data-key`. */
export function refill(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement;
  fill(element, children);
  if (!focused || focused === document.activeElement) return;
  const twin = [...element.querySelectorAll("[data-key]")].find(
    (control) => control.dataset.key === focused.dataset.key,
  );
  (twin ?? element).focus({ preventScroll: true });
}

/** Leaves a live region alone, and so silent, unless its words change. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export function button(label, onclick, attributes = {}) {
  return h("button", { type: "button", onclick, ...attributes }, label);
}

/** Words from a document, which may be in any script and hold line breaks. */
export function words(tag, text, attributes = {}) {
  const classes = `words ${attributes.class ?? ""}`.trim();
  return h(tag, { dir: "auto", ...attributes, class: classes }, text);
}

export function tag(text, tone = "") {
  return h("span", { class: `tag ${tone}` }, text);
}

export function field(label, control, hint) {
  control.id = randomId("field-");
  if (hint) control.setAttribute("aria-describedby", `${control.id}-hint`);
  return h(
    "div",
    { class: "field" },
    h("label", { for: control.id }, label),
    control,
    hint && h("p", { class: "hint", id: `${control.id}-hint` }, hint),
  );
}

export function choice(control, ...label) {
  return h("label", { class: "choice" }, control, h("span", {}, label));
}

export function select(options, chosen, attributes = {}) {
  const option = ([value, label]) => h("option", { value, selected: value === chosen }, label);
  return h("select", attributes, Object.entries(options).map(option));
}

export function problemLine() {
  return h("p", { class: "problem", role: "alert" });
}

/** A page that has only one thing to say. */
export function message(heading, ...paragraphs) {
  const body = paragraphs.map((paragraph) => h("p", {}, paragraph));
  return h("div", { class: "message" }, h("h1", { tabindex: -1 }, heading), body);
}

/** A handler that shows its failure in `problem`, and ignores a second press while it runs. */
export function attempt(problem, action) {
  let isBusy = false;
  return async (event) => {
    event?.preventDefault();
    if (isBusy) return;
    const control = event?.submitter ?? event?.currentTarget;
    isBusy = true;
    control?.setAttribute("aria-busy", "true");
    problem.textContent = "";
    try {
      await action(event);
    } catch (error) {
      if (error.name === "AbortError") return;
      problem.textContent = error.message;
      problem.scrollIntoView({ block: "nearest" });
    } finally {
      isBusy = false;
      control?.removeAttribute("aria-busy");
    }
  };
}

export function saveFile(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
