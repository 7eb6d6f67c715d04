// The library: a tenant's videos, or the steps that match a search.

import { call, withQuery } from "../common/api.js";
import { attempt, button, field, fill, h, problemLine, select } from "../common/dom.js";
import { count } from "../common/wording.js";
import { jobCard, matchCard } from "./cards.js";
import { dropZone } from "./upload.js";

const PAGE_SIZE = 24;
const FILTERS = {
  all: ["All videos", {}],
  drafts: ["Drafts", { status: "succeeded", approved: false }],
  flagged: ["With flags", { flag: "any" }],
  approved: ["Approved", { approved: true }],
  queued: ["Waiting", { status: "queued" }],
  running: ["Working", { status: "running" }],
  failed: ["Failed", { status: "failed" }],
  cancelled: ["Cancelled", { status: "cancelled" }],
};
// Search can only tell drafts from approved steps.
const SEARCH_FILTERS = ["all", "drafts", "approved"];

export function showLibrary({ view, session, signal, query }) {
  document.title = "Library · stepnote";
  const heading = h("h1", { tabindex: -1 }, "Library");
  const search = h("input", { type: "search", maxlength: 200, dir: "auto", value: query.get("q") });
  const labels = Object.fromEntries(
    Object.entries(FILTERS).map(([name, [label]]) => [name, label]),
  );
  const filter = select(labels, query.get("show"), { onchange: () => list() });
  const summary = h("p", { class: "quiet", role: "status" });
  const results = h("div");
  let listing = null;

  function list(event) {
    event?.preventDefault();
    listing?.abort();
    listing = new AbortController();
    const q = search.value.trim();
    for (const option of filter.options)
      option.disabled = q && !SEARCH_FILTERS.includes(option.value);
    if (filter.selectedOptions[0].disabled) filter.value = "all";
    const show = filter.value === "all" ? null : filter.value;
    history.replaceState(null, "", withQuery("#/", { q, show }));
    const context = { summary, heading, signal: AbortSignal.any([signal, listing.signal]) };
    const [, wanted] = FILTERS[filter.value];
    fill(results, paged(q ? matches(q, wanted) : jobs(wanted, show), context));
  }

  search.addEventListener("input", () => search.value === "" && list());
  const finder = h(
    "form",
    { class: "finder", role: "search", onsubmit: list },
    field("Search the steps", search),
    h("button", {}, "Search"),
    field("Show", filter),
  );
  fill(
    view,
    h("div", { class: "library" }, heading, dropZone(session, signal), finder, summary, results),
  );
  list();
}

function jobs(wanted, isFiltered) {
  const none = isFiltered
    ? "No video is of this kind."
    : "There are no videos yet. Add your first one above.";
  return { path: "/v1/jobs", wanted, card: jobCard, noun: "video", none };
}

function matches(q, { approved }) {
  const none = `No step holds every word of “${q}”.`;
  return { path: "/v1/search", wanted: { q, approved }, card: matchCard, noun: "step", none };
}

function paged({ path, wanted, card, noun, none }, { summary, heading, signal }) {
  const list = h("ul", { class: `cards of-${noun}s`, role: "list" });
  const problem = problemLine();
  const shared = { signal, media: new Map(), onDeleted };
  let cursor = null;

  function summarise() {
    const shown = list.children.length;
    summary.textContent =
      shown || cursor ? `${cursor ? "The first " : ""}${count(shown, noun)}` : none;
  }

  function onDeleted() {
    summarise();
    heading.focus({ preventScroll: true });
  }

  const load = attempt(problem, async (event) => {
    try {
      const page = await call("GET", withQuery(path, { ...wanted, limit: PAGE_SIZE, cursor }), {
        signal,
      });
      const cards = page.items.map((item) => card(item, shared));
      list.append(...cards);
      if (event) cards[0]?.querySelector("a").focus();
      cursor = page.next_cursor;
      more.hidden = !cursor;
      more.textContent = "Show more";
      summarise();
    } catch (error) {
      more.hidden = false;
      more.textContent = "Try again";
      throw error;
    }
  });
  const more = button("Show more", load, { hidden: true });
  summary.textContent = "Loading…";
  load();
  return [list, problem, more];
}
