"use strict";

const entries = [...document.querySelectorAll("article")];
const criteria = [...(entries[0]?.querySelectorAll("select") ?? [])].map((menu) => menu.name);
const rater = document.getElementById("rater");
const unsaved = new Map();

// One item a rating, so that two open tabs do not undo each other's work.
function recall(key) {
  try {
    return unsaved.get(key) ?? JSON.parse(localStorage.getItem(`stepnote:${key}`));
  } catch {
    return null;
  }
}

function keep(key, value) {
  try {
    localStorage.setItem(`stepnote:${key}`, JSON.stringify(value));
    unsaved.delete(key);
  } catch {
    unsaved.set(key, value);
    document.getElementById("unsaved").hidden = false;
  }
}

const seen = `seen:${document.body.dataset.sheet}`;
const ratingOf = (entry) => recall(entry.dataset.key) ?? {};
const isRated = (entry) => criteria.some((name) => ratingOf(entry)[name]);

function count() {
  const done = entries.filter(isRated).length;
  document.getElementById("done").textContent = `${done} of ${entries.length} rated`;
}

// A spreadsheet runs a cell that begins like a formula, even a quoted one.
function cell(value) {
  const text = String(value ?? "").replace(/\s+/g, " ").trim();
  return `"${text.replace(/^[=+\-@＝＋－＠]/, "'$&").replaceAll('"', '""')}"`;
}

function download() {
  const rows = [["rater", "video", "step", "steps", "system", ...criteria, "blind", "text"]];
  for (const entry of entries.filter(isRated)) {
    const { video, step, mode } = entry.closest("section").dataset;
    const rating = ratingOf(entry);
    const marks = criteria.map((name) => rating[name]);
    const text = [...entry.querySelectorAll(".text")].map((part) => part.textContent).join(" ");
    rows.push([rater.value, video, step, mode, entry.dataset.system, ...marks, rating.blind, text]);
  }
  // Without the mark, Excel does not read the file as UTF-8.
  const csv = "\ufeff" + rows.map((row) => row.map(cell).join(",") + "\r\n").join("");
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([csv], { type: "text/csv" }));
  link.download = "ratings.csv";
  link.click();
}

for (const entry of entries) {
  for (const menu of entry.querySelectorAll("select")) {
    menu.value = ratingOf(entry)[menu.name] ?? "";
    menu.addEventListener("change", () => {
      keep(entry.dataset.key, { ...ratingOf(entry), [menu.name]: menu.value, blind: !recall(seen) });
      count();
    });
  }
}
rater.value = recall("rater") ?? "";
rater.addEventListener("input", () => keep("rater", rater.value));
document.getElementById("download").addEventListener("click", download);
document.getElementById("reveal").addEventListener("click", (event) => {
  keep(seen, true);
  event.target.setAttribute("aria-pressed", document.body.classList.toggle("revealed"));
});
count();
