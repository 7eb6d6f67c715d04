// The steps along the video's length, with handles that move the current step's boundaries.

import { isTeacherOnly } from "../common/audience.js";
import { button, fill, h } from "../common/dom.js";
import { clock, fineClock, timeRange } from "../common/times.js";
import { capitalised } from "../common/wording.js";
import { same } from "../editing/equality.js";
import { moveBoundary, reach, withinReach } from "../editing/steps.js";

// A long video scrolls, so that its steps stay wide enough to see and to hit.
const PIXELS_A_STEP = 44;
const NUDGES = {
  ArrowLeft: -0.1,
  ArrowDown: -0.1,
  ArrowRight: 0.1,
  ArrowUp: 0.1,
  PageDown: -1,
  PageUp: 1,
};

export function timeline(editor) {
  const { player } = editor;
  const { duration } = editor.doc;
  const percent = (seconds) => `${(100 * seconds) / (duration || 1)}%`;
  const timeAt = (event) => {
    const { left, width } = track.getBoundingClientRect();
    return Math.min(Math.max((event.clientX - left) / width, 0), 1) * duration;
  };
  const blocks = h("div");
  const playhead = h("div", { class: "playhead" });
  const handles = ["start", "end"].map((edge) => handle(editor, edge, percent, timeAt));
  const onclick = (event) =>
    !event.target.closest("button, [role=slider]") && player.seek(timeAt(event));
  const track = h("div", { class: "track", onclick }, blocks, playhead, handles);
  const scroller = h("div", { class: "scroller" }, track);
  const now = h("span");
  let shown = null;

  function block({ id, start, end, isFlagged, isTeachers }, index) {
    const marks = [isTeachers && "teacher only", isFlagged && "needs checking"].filter(Boolean);
    const label = [`Step ${index + 1}`, timeRange({ start, end }), ...marks].join(", ");
    const parts = [editor.media.picture({ start, end }), h("span", {}, `${index + 1}`)];
    const attributes = {
      class: ["block", isFlagged && "flagged", isTeachers && "teachers"].filter(Boolean).join(" "),
      "aria-label": label,
      title: label,
    };
    const element = button(parts, () => editor.goTo(editor.step(id)), attributes);
    Object.assign(element.style, { left: percent(start), width: percent(end - start) });
    return element;
  }

  editor.onChange(() => {
    const spans = editor.doc.steps.map(({ id, start, end, flags, audience }) => ({
      id,
      start,
      end,
      isFlagged: flags.length > 0,
      isTeachers: isTeacherOnly({ audience }),
    }));
    if (!same(spans, shown)) fill(blocks, spans.map(block));
    shown = spans;
    track.style.minWidth = `${spans.length * PIXELS_A_STEP}px`;
    const current = editor.numberOf(editor.currentId) - 1;
    [...blocks.children].forEach((element, index) => {
      element.setAttribute("aria-current", index === current);
      // One tab stop: the list has every step too.
      element.tabIndex = index === Math.max(current, 0) ? 0 : -1;
    });
  });

  player.addEventListener("time", () => {
    playhead.style.left = percent(Math.min(player.time, duration));
    now.textContent = `Playhead at ${fineClock(player.time)} of ${clock(duration)}`;
    const offset = playhead.offsetLeft - scroller.scrollLeft;
    const isOutOfSight = offset < 0 || offset > scroller.clientWidth - PIXELS_A_STEP;
    if (isOutOfSight && !track.querySelector(".dragged")) {
      scroller.scrollLeft = playhead.offsetLeft - scroller.clientWidth / 3;
    }
  });

  const legend = h(
    "p",
    { class: "hint legend" },
    now,
    h("span", {}, "Drag a handle to move a boundary."),
  );
  return h("section", { class: "timeline", "aria-label": "Timeline" }, scroller, legend);
}

function handle(editor, edge, percent, timeAt) {
  const element = h("div", { class: `handle ${edge}`, role: "slider", tabindex: 0 });
  let id = null;
  let drag = null;

  const place = (seconds) => {
    element.style.left = percent(seconds);
    element.setAttribute("aria-valuenow", seconds);
    element.setAttribute("aria-valuetext", fineClock(seconds));
  };
  const draw = () => {
    if (drag && editor.step(id)) return;
    drag = null;
    id = editor.editingId ?? editor.currentId;
    element.hidden = !id;
    if (!id) return;
    const [least, most] = reach(editor.doc, id, edge);
    element.setAttribute("aria-label", `${capitalised(edge)} of step ${editor.numberOf(id)}`);
    element.setAttribute("aria-valuemin", least);
    element.setAttribute("aria-valuemax", most);
    place(editor.step(id)[edge]);
  };
  const nearest = (seconds) => withinReach(editor.doc, id, edge, Math.round(seconds * 10) / 10);
  const preview = (time) => {
    place(time);
    editor.player.pause();
    editor.player.seek(edge === "end" ? Math.max(time - 0.01, 0) : time);
    editor.highlight(id);
    return time;
  };
  const commit = (time, run) =>
    editor.draft.change(moveBoundary(editor.doc, id, edge, time), "moving a boundary", run);
  const drop = (event) => {
    const time = event.type === "pointerup" ? drag?.time : null;
    drag = null;
    element.classList.remove("dragged");
    if (time != null && editor.step(id)) commit(time);
    draw();
  };

  element.addEventListener("pointerdown", (event) => {
    element.setPointerCapture(event.pointerId);
    element.classList.add("dragged");
    drag = { grip: timeAt(event) - editor.step(id)[edge], time: null };
  });
  element.addEventListener("pointermove", (event) => {
    if (drag && editor.step(id)) drag.time = preview(nearest(timeAt(event) - drag.grip));
  });
  element.addEventListener("pointerup", drop);
  element.addEventListener("pointercancel", drop);
  element.addEventListener("keydown", (event) => {
    if (!(event.key in NUDGES)) return;
    event.preventDefault();
    const time = nearest(editor.step(id)[edge] + NUDGES[event.key]);
    commit(time, `${id} ${edge}`);
    preview(time);
  });
  editor.onChange(draw);
  return element;
}
