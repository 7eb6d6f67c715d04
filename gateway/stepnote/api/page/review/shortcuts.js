// The keys, and the list of them.

import { toast } from "../common/dialogs.js";
import { choice, h } from "../common/dom.js";
import { isTyping } from "../common/following.js";
import { thisBrowser } from "../common/storage.js";
import { openTermCorrection } from "./term.js";

const SKIP_SECONDS = 3;

function table(editor) {
  const { player } = editor;
  const onStep = (action) => () => {
    const id = editor.currentId;
    return id ? action(id) : toast("Choose a step first.");
  };
  const skip = (seconds) =>
    player.seek(Math.min(Math.max(player.time + seconds, 0), editor.doc.duration));
  return [
    ["F", "Play the next flagged step", () => editor.goToFlag(1)],
    ["Shift+F", "Play the previous one", () => editor.goToFlag(-1)],
    ["C", "Mark as checked, and go on", onStep((id) => editor.dismissAndGoOn(id))],
    ["E", "Edit the step (Esc ends)", onStep((id) => editor.edit(id))],
    ["J", "Next step", () => editor.goToNeighbour(1)],
    ["K", "Previous step", () => editor.goToNeighbour(-1)],
    ["P", "Play or pause", () => (player.isPlaying ? player.pause() : player.play())],
    ["T", "Correct a term", () => openTermCorrection(editor)],
    ["H", `Back ${SKIP_SECONDS} seconds`, () => skip(-SKIP_SECONDS)],
    ["L", `Forward ${SKIP_SECONDS} seconds`, () => skip(SKIP_SECONDS)],
    ["A", "Add a step", () => editor.add()],
    ["S", "Split at the playhead", onStep((id) => editor.split(id))],
    ["M", "Merge with the next", onStep((id) => editor.mergeWithNext(id))],
    ["Delete", "Delete the step", onStep((id) => editor.delete(id))],
    ["Ctrl+Z", "Undo", () => editor.travel("undo")],
    ["Ctrl+Y", "Redo", () => editor.travel("redo")],
  ];
}

function nameOf(event) {
  const key = event.key.length === 1 ? event.key.toUpperCase() : event.key;
  const name = `${event.ctrlKey || event.metaKey ? "Ctrl+" : ""}${event.shiftKey ? "Shift+" : ""}${key}`;
  return name === "Ctrl+Shift+Z" ? "Ctrl+Y" : name;
}

export function shortcuts(editor) {
  const keys = table(editor);
  // Single letters get in the way of speech input, so they can be switched off.
  const isOn = h("input", {
    type: "checkbox",
    checked: thisBrowser.get("shortcuts") ?? true,
    onchange: () => thisBrowser.set("shortcuts", isOn.checked),
  });

  const onKey = (event) => {
    if (event.altKey || isTyping() || document.querySelector("dialog[open]")) return;
    const [name, , action] = keys.find(([each]) => each === nameOf(event)) ?? [];
    if (!action || !(isOn.checked || name.startsWith("Ctrl"))) return;
    event.preventDefault();
    // A key that is held down must not tick off or delete one step after another.
    if (!event.repeat || /^(Ctrl.*|[HJKL])$/.test(name)) action();
  };
  document.addEventListener("keydown", onKey, { signal: editor.signal });

  const rows = keys.map(([name, effect]) =>
    h("div", {}, h("dt", {}, h("kbd", {}, name)), h("dd", {}, effect)),
  );
  return h(
    "details",
    { class: "shortcuts", open: matchMedia("(min-width: 56rem) and (min-height: 50rem)").matches },
    h("summary", {}, "Keyboard shortcuts"),
    h("dl", {}, rows),
    choice(isOn, "Use single-key shortcuts"),
  );
}
