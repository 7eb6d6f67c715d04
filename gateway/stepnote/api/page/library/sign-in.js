// Asks for a key, which is kept for this tab only.

import { call, useKey } from "../common/api.js";
import { attempt, field, fill, h, problemLine } from "../common/dom.js";

const WRONG_KEY = "This key is not accepted. Check that you copied all of it.";

/** Gives the session, once a key has worked. */
export function signIn(view) {
  useKey(null);
  document.title = "Sign in · stepnote";
  return new Promise((resolve) => {
    const key = h("input", { type: "password", required: true, autocomplete: "current-password" });
    const problem = problemLine();
    const onsubmit = attempt(problem, async () => resolve(await sessionOf(key.value.trim())));
    const hint =
      "Whoever runs stepnote for your school can give you one. It is kept until you close this tab.";
    const submit = h("button", { class: "primary" }, "Sign in");
    const parts = [h("h1", {}, "Sign in"), field("Key", key, hint), problem, submit];
    fill(view, h("form", { class: "message", onsubmit }, parts));
    key.focus();
  });
}

async function sessionOf(key) {
  try {
    if (!/^[!-~]+$/.test(key)) throw new Error(WRONG_KEY); // it could not be sent in a header
    useKey(key);
    const session = await call("GET", "/ui/api/session");
    if (session.role !== "tenant") throw new Error(WRONG_KEY);
    return session;
  } catch (error) {
    useKey(null);
    throw error.status === 401 ? new Error(WRONG_KEY) : error;
  }
}
