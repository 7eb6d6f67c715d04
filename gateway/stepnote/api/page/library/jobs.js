// How a job is named and labelled, and deleting one.

import { call } from "../common/api.js";
import { openDialog } from "../common/dialogs.js";
import { h, tag, words } from "../common/dom.js";

const STATUSES = {
  queued: ["Waiting", "busy"],
  running: ["Working", "busy"],
  failed: ["Failed", "danger"],
  cancelled: ["Cancelled", ""],
};

export function titleOf(job) {
  return (
    job.title ||
    job.options.title ||
    job.metadata.file_name?.toString() ||
    job.custom_id ||
    "Untitled video"
  );
}

export function isUnfinished(job) {
  return job.status === "queued" || job.status === "running";
}

export function approvalTag(isApproved) {
  return isApproved ? tag("Approved", "good") : tag("Draft");
}

export function statusTag(job) {
  if (job.status === "succeeded") return approvalTag(job.approval);
  return tag(...(STATUSES[job.status] ?? [job.status]));
}

export function confirmDeletion(job, onDeleted) {
  const body = [
    h("p", {}, words("strong", titleOf(job))),
    h(
      "p",
      {},
      "Its steps and all their revisions go too, and its links stop working. This cannot be undone.",
    ),
  ];
  const onSubmit = async () => {
    await call("DELETE", `/v1/jobs/${job.id}`);
    dialog.close(); // first, or it would keep the focus from moving
    onDeleted();
  };
  const dialog = openDialog("Delete this video?", body, {
    submit: "Delete",
    tone: "danger",
    onSubmit,
  });
}
