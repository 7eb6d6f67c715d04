// The server names the person who reworded a note as one of its sources, once. A later save
// without that source would pass their words off as the passage's, so it has to be carried along.

import { distinct } from "./equality.js";

const NOTES = ["principle", "safety"];

const isPerson = (source) => source.kind === "person";

function mapNotes(step, change) {
  const notes = NOTES.filter((name) => step[name]).map((name) => [name, change(step[name])]);
  const isChanged = notes.some(([name, note]) => note !== step[name]);
  return isChanged ? { ...step, ...Object.fromEntries(notes) } : step;
}

/** A function that gives a document the credits which the same words have in `saved`. */
export function creditsOf(saved) {
  const notes = saved.steps.flatMap((step) => NOTES.map((name) => step[name]));
  const credited = notes.filter((note) => note?.sources.some(isPerson));
  const people = new Map(credited.map((note) => [note.text, note.sources.filter(isPerson)]));
  const credit = (note) => {
    if (!people.has(note.text)) return note;
    const sources = distinct([...people.get(note.text), ...note.sources]);
    return sources.length > note.sources.length ? { ...note, sources } : note;
  };
  return (doc) => ({ ...doc, steps: doc.steps.map((step) => mapNotes(step, credit)) });
}

export function uncredited(step) {
  const others = (note) => note.sources.filter((source) => !isPerson(source));
  return step && mapNotes(step, (note) => ({ ...note, sources: others(note) }));
}
