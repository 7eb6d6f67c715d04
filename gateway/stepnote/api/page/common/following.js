// Keeps the playing step in view, unless the person is busy with something else.

const READING_PAUSE = 5000;

let scrolledAt = -Infinity;
for (const type of ["wheel", "touchmove"]) {
  addEventListener(type, () => (scrolledAt = performance.now()), { passive: true });
}

export function isTyping() {
  const typed = "textarea, select, input:not([type=checkbox], [type=radio])";
  return Boolean(document.activeElement?.matches(typed));
}

export function follow(element) {
  const isBusy = isTyping() || document.querySelector("dialog[open]");
  if (isBusy || performance.now() - scrolledAt < READING_PAUSE) return;
  // In a frame, scrolling to an element would move the platform's page too.
  const margin = parseFloat(getComputedStyle(document.documentElement).scrollPaddingTop) || 0;
  const { top, bottom } = element.getBoundingClientRect();
  if (top < margin || bottom > innerHeight) scrollBy({ top: top - margin });
}
