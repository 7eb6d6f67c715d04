// Stops the video on entering a step that has a safety note or is the teacher's, whether by playing
// or by seeking.

import { TEACHER_NOTICE, TEACHER_ONLY, isTeacherOnly } from "../common/audience.js";
import { button, choice, fill, h, words } from "../common/dom.js";
import { stepAt } from "../common/times.js";

const needsPause = (step) => Boolean(step.safety) || isTeacherOnly(step);

export function safetyPause(doc, player) {
  if (!doc.steps.some(needsPause)) return null;
  const panel = h("div", { class: "pause", role: "alert" });
  // Not remembered: the next learner at this computer starts with it on.
  const isOn = h("input", { type: "checkbox", checked: true, onchange: () => clear() });
  let entered = null;

  function clear() {
    if (panel.contains(document.activeElement))
      player.element.querySelector("video")?.focus({ preventScroll: true });
    fill(panel);
  }

  function stopAt(step) {
    const wasPlaying = player.isPlaying;
    player.pause();
    // The note cannot be seen over a video that fills the screen or floats beside it.
    if (document.fullscreenElement) document.exitFullscreen();
    if (document.pictureInPictureElement) document.exitPictureInPicture();
    player.element.querySelector("video")?.webkitExitFullscreen?.();
    const carryOn = button("Continue", () => player.play(), { class: "primary" });
    const number = doc.steps.indexOf(step) + 1;
    const warning = isTeacherOnly(step)
      ? [h("h2", {}, `${TEACHER_ONLY}: step ${number}`), h("p", {}, TEACHER_NOTICE)]
      : h("h2", {}, `Safety, before step ${number}`);
    const note = step.safety && words("p", step.safety.text, { lang: doc.language });
    fill(panel, h("div", {}, warning, note, carryOn));
    if (!wasPlaying) return;
    panel.scrollIntoView({ block: "nearest" });
    if (document.hasFocus()) carryOn.focus({ preventScroll: true });
  }

  player.addEventListener("play", () => player.isPlaying && clear());
  player.addEventListener("time", () => {
    const step = stepAt(doc.steps, player.time);
    if (step === entered) return;
    entered = step;
    clear();
    if (step && needsPause(step) && isOn.checked) stopAt(step);
  });
  const which = doc.steps.some(isTeacherOnly)
    ? "that is the teacher's or has a safety note"
    : "with a safety note";
  return [panel, choice(isOn, `Pause before each step ${which}`)];
}
