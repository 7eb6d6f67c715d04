// What to fetch beforehand, as it is shown.

import { isTeacherOnly } from "./audience.js";
import { button, h, words } from "./dom.js";
import { teacherTag } from "./steps.js";
import { nameSteps, oneLine } from "./wording.js";

export const EQUIPMENT_HEADING = "You will need";

/** As in "water (200 mL)". */
export function itemText({ name, quantity }) {
  return oneLine(quantity) ? `${oneLine(name)} (${oneLine(quantity)})` : oneLine(name);
}

/** The numbers, from 1, of the steps that name it. */
export function stepNumbers(doc, item) {
  return doc.steps.flatMap((step, index) => (item.steps.includes(step.id) ? [index + 1] : []));
}

/** An item that only a teacher's steps name is marked, so that pupils are not sent to fetch it. */
export function equipmentItems(doc) {
  return doc.equipment
    .filter((item) => oneLine(item.name))
    .map((item) => {
      const numbers = stepNumbers(doc, item);
      const isTeachers = numbers.every((number) => isTeacherOnly(doc.steps[number - 1]));
      return { text: itemText(item), numbers, isTeachers: isTeachers && numbers.length > 0 };
    });
}

/** `goTo` takes a step's number, and `unnamed` stands beside an item that no step names. */
export function equipmentList(items, { lang, goTo, unnamed }) {
  const line = ({ text, numbers, isTeachers }, index) =>
    h(
      "li",
      {},
      words("bdi", text, { lang }),
      " ",
      isTeachers && [teacherTag(), " "],
      numbers.length > 0
        ? button(nameSteps(numbers), () => goTo(numbers[0]), {
            class: "link",
            "data-key": `item ${index}`,
          })
        : unnamed && h("span", { class: "hint" }, unnamed),
    );
  return h("ul", {}, items.map(line));
}
