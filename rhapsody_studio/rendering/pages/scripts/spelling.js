// Fitting corrected text to the words' times, and learning a name from it.

import { respelt, textOf } from "./words.js";

const MAX_NAME_WORDS = 5;
const WORD_PARTS = /^([^\p{L}\p{N}]*)(.*?)((?:['’]s)?[^\p{L}\p{N}\p{M}]*)$/su;
/** Return what opens a text, its letters, and what closes it. A possessive 's counts as closing. */
const partsOf = (text) => text.match(WORD_PARTS).slice(1);

/** Return the words with the typed text shared among them. Each keeps its time, and may hold several words or none. */
export function fitted(before, text) {
  const old = before.map((word) => word.text);
  const typed = text.split(/\s+/).filter(Boolean);
  // shared[i][j] is how many words the rest of the old text and the rest of the new have in common.
  const shared = Array.from({ length: old.length + 1 }, () => new Uint16Array(typed.length + 1));
  for (let i = old.length - 1; i >= 0; i--) {
    for (let j = typed.length - 1; j >= 0; j--) {
      shared[i][j] = old[i] === typed[j] ? shared[i + 1][j + 1] + 1 : Math.max(shared[i + 1][j], shared[i][j + 1]);
    }
  }
  const held = old.map(() => []);
  let [i, j] = [0, 0];
  while (i < old.length || j < typed.length) {
    const [firstOld, firstTyped] = [i, j];
    while ((i < old.length || j < typed.length) && old[i] !== typed[j]) {
      if (j === typed.length || (i < old.length && shared[i + 1][j] >= shared[i][j + 1])) i++;
      else j++;
    }
    typed.slice(firstTyped, j).forEach((word, at, all) => {
      const place = i > firstOld ? firstOld + Math.floor((at * (i - firstOld)) / all.length) : Math.max(i - 1, 0);
      held[place].push(word);
    });
    if (i < old.length) held[i++].push(typed[j++]);
  }
  return before.map((word, at) => respelt(word, held[at].join(" ")));
}

/** Return {name, heard} for the glossary, or null where the correction is not of a name's or a term's spelling. */
export function glossaryEntry(before, after) {
  const changed = before.flatMap((word, at) => (word.text === after[at].text ? [] : [at]));
  if (!changed.length) return null;
  const [heard, name] = [before, after].map((words) => partsOf(textOf(words.slice(changed[0], changed.at(-1) + 1)))[1]);
  const plain = (text) => text.replace(/[.,;:?!]/g, "").replace(/(?<=^| )./gu, (letter) => letter.toLowerCase());
  const isShort = (text) => text && text.split(" ").length <= MAX_NAME_WORDS;
  return isShort(heard) && isShort(name) && plain(heard) !== plain(name) ? { name, heard } : null;
}

/** Return a title or a post with an entry's name wherever it has the mishearing, as whole words. */
export function withName(text, { name, heard }) {
  const literal = (words) => words.replace(/[$()*+./?[\\\]^{|}]/g, "\\$&");
  // The name is matched too, so that "Lee" is not corrected within "Ada Lee".
  const either = [name, heard].sort((one, other) => other.length - one.length).map(literal);
  const pattern = new RegExp(`(?<![\\p{L}\\p{N}])(?:${either.join("|")})(?![\\p{L}\\p{N}\\p{M}])`, "giu");
  return text.replace(pattern, (found) => (found.toLowerCase() === heard.toLowerCase() ? name : found));
}

/** Return corrections for every place where the words still say what an entry's name was misheard as. */
export function mishearings(words, { name, heard }) {
  const count = heard.split(" ").length;
  const corrections = [];
  for (let at = 0; at + count <= words.length; at++) {
    const run = words.slice(at, at + count);
    const [opening, letters, closing] = partsOf(textOf(run));
    if (letters !== name && letters.toLowerCase() === heard.toLowerCase()) {
      corrections.push(fitted(run, opening + name + closing));
      at += count - 1;
    }
  }
  return corrections;
}
