// A draft outlives its view while it has changes to save.

import { Draft } from "./draft.js";
import { readRevision } from "./revisions.js";

const drafts = new Map();

export function unsavedDrafts() {
  return [...drafts.values()].filter((draft) => draft.isUnsaved);
}

export async function openDraft(jobId, author) {
  if (!drafts.get(jobId)?.isUnsaved) {
    drafts.set(jobId, new Draft(jobId, author, await readRevision(jobId)));
  }
  return drafts.get(jobId);
}

function saveAll() {
  for (const draft of unsavedDrafts()) {
    draft.keep();
    draft.save();
  }
}

addEventListener("online", saveAll);
addEventListener("pagehide", saveAll);
document.addEventListener("visibilitychange", () => document.hidden && saveAll());
addEventListener("beforeunload", (event) => {
  saveAll();
  if (unsavedDrafts().length > 0) event.preventDefault();
});
