// Stops the video on entering a step with a safety note, whether by playing or by seeking.

import { button, choice, fill, h, words } from "../common/dom.js";
import { stepAt } from "../common/times.js";

export function safetyPause(doc, player) {
  if (!doc.steps.some((step) => step.safety)) return null;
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
    const heading = h("h2", {}, `Safety, before step ${doc.steps.indexOf(step) + 1}`);
    fill(
      panel,
      h("div", {}, heading, words("p", step.safety.text, { lang: doc.language }), carryOn),
    );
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
    if (step?.safety && isOn.checked) stopAt(step);
  });
  return [panel, choice(isOn, "Pause before each step with a safety note")];
}
