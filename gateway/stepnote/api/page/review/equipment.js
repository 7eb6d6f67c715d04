// The equipment above the steps, and the dialog that corrects it.

import { openDialog } from "../common/dialogs.js";
import { button, field, h, refill } from "../common/dom.js";
import {
  EQUIPMENT_HEADING,
  equipmentItems,
  equipmentList,
  stepNumbers,
} from "../common/equipment.js";
import { oneLine } from "../common/wording.js";
import { same } from "../editing/equality.js";

const LONGEST_TEXT = 300;

export function equipmentPanel(editor) {
  const body = h("div", { tabindex: -1 });
  const edit = button("Edit", () => openEquipment(editor), {
    class: "small",
    "aria-label": "Edit the equipment",
  });
  const goTo = (number) => editor.goTo(editor.doc.steps[number - 1]);
  let shown = null;
  editor.onChange(() => {
    const items = equipmentItems(editor.doc);
    if (same(items, shown)) return;
    shown = items;
    const options = { lang: editor.doc.language, goTo, unnamed: "No step names it." };
    const none = h("p", { class: "quiet" }, "No equipment is listed.");
    refill(body, items.length > 0 ? equipmentList(items, options) : none);
  });
  const top = h("div", { class: "top" }, h("h2", {}, EQUIPMENT_HEADING), edit);
  return h("section", { class: "equipment" }, top, body);
}

function openEquipment({ draft }) {
  // The numbers that are typed mean the steps as they were when this opened.
  const opened = draft.doc;
  const rows = new Map();
  const list = h("div");

  function addRow(item) {
    const input = (value) => h("input", { value, maxlength: LONGEST_TEXT, dir: "auto" });
    const numbers = stepNumbers(opened, item).join(", ");
    const [name, quantity, steps] = [item.name, item.quantity, numbers].map(input);
    const remove = () => {
      rows.delete(row);
      row.remove();
      add.focus();
    };
    const row = h(
      "div",
      { class: "item", role: "group", "aria-label": oneLine(item.name) || "New item" },
      field("Name", name),
      field("Quantity (optional)", quantity),
      field("Steps (optional)", steps),
      button("Remove", remove, { class: "small subtle" }),
    );
    rows.set(row, () => {
      if (!oneLine(name.value + quantity.value + steps.value)) return [];
      if (!oneLine(name.value)) throw new Error("Every item needs a name.");
      const ids = steps.value === numbers ? item.steps : readSteps(opened, steps.value);
      const words = { name: name.value.trim(), quantity: quantity.value.trim() || null };
      return [{ ...item, ...words, steps: ids }];
    });
    list.append(row);
    return name;
  }

  const add = button("Add an item", () => addRow({ name: "", quantity: null, steps: [] }).focus());
  opened.equipment.forEach(addRow);
  function onSubmit() {
    if (!same(draft.doc.equipment, opened.equipment))
      throw new Error("Another editor has changed the equipment. Cancel, and open it again.");
    const equipment = [...rows.values()].flatMap((read) => read());
    draft.change({ ...draft.doc, equipment }, "changing the equipment");
  }
  openDialog("Equipment", [list, h("div", {}, add)], { submit: "Save", onSubmit, wide: true });
}

/** The ids of the steps in "1, 3". */
function readSteps(doc, text) {
  const typed = text.split(/[\s,;]+/).filter(Boolean);
  const wrong = typed.find((word) => !/^\d+$/.test(word) || !doc.steps[word - 1]);
  if (wrong) throw new Error(`There is no step “${wrong}”. Write steps' numbers, such as 1, 3.`);
  const numbers = typed.map(Number);
  return doc.steps.filter((_, index) => numbers.includes(index + 1)).map((step) => step.id);
}
