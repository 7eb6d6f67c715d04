// Times as people read and type them. Each is rounded whole, so 59.9996 s is one minute.

// A player reports a time a hair away from the one that it was given.
const SLACK = 0.002;

export function clock(seconds) {
  // Halves go to the even second, as they do in the exports.
  const whole = seconds % 1 === 0.5 ? 2 * Math.round(seconds / 2) : Math.round(seconds);
  const two = (number) => String(number % 60).padStart(2, "0");
  const minutes = Math.floor(whole / 60);
  const front = minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${two(minutes)}`;
  return `${front}:${two(whole)}`;
}

export function fineClock(seconds) {
  const tenths = Math.round(seconds * 10);
  return clock(Math.floor(tenths / 10)) + (tenths % 10 ? `.${tenths % 10}` : "");
}

export function timeRange({ start, end }, write = clock) {
  return `${write(start)}–${write(end)}`;
}

/** Reads "75", "1:15.5" or "1:01:15". Anything else is null. */
export function readTime(text) {
  const typed = text.normalize("NFKC").trim().replace(",", ".");
  if (!/^\d+(:[0-5]?\d){0,2}(\.\d+)?$/.test(typed)) return null;
  return typed.split(":").reduce((total, part) => total * 60 + Number(part), 0);
}

export function stepAt(steps, seconds) {
  return steps.findLast((step) => step.start - SLACK <= seconds && seconds < step.end);
}

export function day(moment) {
  return written(moment, { dateStyle: "medium" });
}

export function dayAndTime(moment) {
  return written(moment, { dateStyle: "medium", timeStyle: "short" });
}

function written(moment, style) {
  const date = new Date(moment);
  return Number.isNaN(date.getTime()) ? moment : date.toLocaleString(undefined, style);
}
