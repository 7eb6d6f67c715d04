// Corrects a misheard term everywhere, except in the quotations of passages, which nobody misheard.

// These scripts put no spaces between words, so any place in them is a word's edge.
const UNSPACED = ["Han", "Hiragana", "Katakana", "Thai", "Lao", "Khmer", "Myanmar"]
  .map((script) => `\\p{scx=${script}}`)
  .join("");
const IN_WORD = `(?:(?![${UNSPACED}])[\\p{L}\\p{N}\\p{M}])`;
const CONTEXT = 30;

/** Gives the corrected document, and each place with the words around it. */
export function correctTerm(doc, wrong, right, { matchCase = false } = {}) {
  [wrong, right] = [wrong.trim(), right.trim()];
  const places = [];
  if (!wrong) return { corrected: doc, places };
  const pattern = patternFor(wrong, matchCase);

  const fix = (text, where) =>
    text &&
    text.replace(pattern, (found, at) => {
      const put = matchCase ? right : withCapitalsOf(found, wrong, right);
      const end = at + found.length;
      const before = (at > CONTEXT ? "…" : "") + text.slice(Math.max(at - CONTEXT, 0), at);
      const after = text.slice(end, end + CONTEXT) + (end + CONTEXT < text.length ? "…" : "");
      if (put !== found) places.push({ where, before, found, put, after });
      return put;
    });
  const fixSource = (source, where) =>
    source.kind === "narration" ? { ...source, quote: fix(source.quote, where) } : source;
  const fixNote = (note, where) =>
    note && {
      ...note,
      text: fix(note.text, where),
      sources: note.sources.map((source) => fixSource(source, `${where}, quoted narration`)),
    };

  const corrected = {
    ...doc,
    title: fix(doc.title, "Title"),
    subject: fix(doc.subject, "Subject"),
    steps: doc.steps.map((step, index) => ({
      ...step,
      instruction: fix(step.instruction, `Step ${index + 1}`),
      procedure: fix(step.procedure, `Step ${index + 1}, fuller account`),
      safety: fixNote(step.safety, `Step ${index + 1}, safety`),
      principle: fixNote(step.principle, `Step ${index + 1}, principle`),
    })),
    equipment: doc.equipment?.map((item) => ({
      ...item,
      name: fix(item.name, "Equipment"),
      quantity: fix(item.quantity, "Equipment"),
    })),
    transcript: doc.transcript && {
      ...doc.transcript,
      cues: doc.transcript.cues.map((cue) => ({ ...cue, text: fix(cue.text, "Transcript") })),
    },
  };
  return { corrected, places };
}

function patternFor(term, matchCase) {
  const literal = term.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&").replace(/\s+/g, "\\s+");
  // "5" is not a word of "2.5", nor "don" of "don't"; but "flask" is one of "flask's".
  const opening = /^\d/.test(term) ? "(?<!\\d[.,])" : "";
  const closing = /\d$/.test(term) ? "(?![.,]\\d)" : `(?!['’](?!s\\b)${IN_WORD})`;
  const front = new RegExp(`^${IN_WORD}`, "u").test(term) ? `(?<!${IN_WORD})${opening}` : "";
  const back = new RegExp(`${IN_WORD}$`, "u").test(term) ? `(?!${IN_WORD})${closing}` : "";
  // A formula's capitals are its meaning: CO is not Co.
  const isFormula = /\S\p{Lu}/u.test(term);
  return new RegExp(front + literal + back, matchCase || isFormula ? "gu" : "giu");
}

function withCapitalsOf(found, wrong, right) {
  const hasItsOwn = right !== right.toLowerCase() || right === wrong.toLowerCase();
  if (hasItsOwn || !/^\p{Lu}/u.test(found)) return right;
  if (found.length > 1 && found === found.toUpperCase()) {
    return found === wrong ? right : right.toUpperCase();
  }
  return right.replace(/^./u, (letter) => letter.toUpperCase());
}
