// Correcting a misheard term everywhere, with every place shown first.

import { openDialog, toast } from "../common/dialogs.js";
import { choice, field, fill, h, setText } from "../common/dom.js";
import { count, oneLine } from "../common/wording.js";
import { correctTerm } from "../editing/terms.js";

const MOST_SHOWN = 50;

export function openTermCorrection({ draft }) {
  const input = (attributes) =>
    h("input", {
      required: true,
      dir: "auto",
      maxlength: 100,
      autocapitalize: "none",
      ...attributes,
    });
  const wrong = input({ autofocus: true, value: oneLine(String(getSelection())).slice(0, 100) });
  const right = input();
  const matchCase = h("input", { type: "checkbox" });
  const summary = h("p", { class: "stage", role: "status" });
  const list = h("ul", { class: "places", role: "list" });
  const correction = () =>
    correctTerm(draft.doc, wrong.value, right.value, { matchCase: matchCase.checked });

  function preview() {
    const { places } = correction();
    const found = places.length
      ? `Found in ${count(places.length, "place")}`
      : "Not found as a whole word";
    setText(summary, wrong.value.trim() ? found : "");
    const line = ({ where, before, found, put, after }) =>
      h(
        "li",
        {},
        h("span", { class: "hint" }, where),
        h("p", { dir: "auto" }, before, h("del", {}, found), put && h("ins", {}, put), after),
      );
    const more = places.length - MOST_SHOWN;
    fill(list, places.slice(0, MOST_SHOWN).map(line), more > 0 && h("li", {}, `and ${more} more`));
  }

  function onSubmit() {
    const { corrected, places } = correction();
    if (!right.value.trim()) throw new Error("Write what it should be.");
    if (places.length === 0) throw new Error("There is nothing to correct.");
    draft.change(corrected, "correcting a term");
    toast(`Corrected in ${count(places.length, "place")}.`);
  }

  const fields = h(
    "div",
    { oninput: preview },
    h(
      "p",
      { class: "quiet" },
      "This changes the title, the steps, the notes, the equipment and the transcript. Quotations from sources stay as they are.",
    ),
    h("div", { class: "pair" }, field("It says", wrong), field("It should be", right)),
    choice(matchCase, "Match capitals exactly"),
  );
  preview();
  openDialog("Correct a term", [fields, summary, list], { submit: "Correct everywhere", onSubmit });
}
