// Finding a phrase, whatever its case, accents and punctuation, and across sentences.

import { firstPassing } from "./words.js";

// These scripts put no spaces between words, so a space after one of their letters is ours.
const AFTER_UNSPACED = /(?<=[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}ー]) /gu;

/** Return a text's letters and digits, with one space after each word. */
function folded(text) {
  const bare = text
    .normalize("NFKD")
    .replace(/\p{M}|['’]|[.,](?=[\p{L}\p{N}])/gu, "")
    .toLowerCase()
    .replaceAll("ς", "σ");
  return `${bare} `
    .replace(/[^\p{L}\p{N}]+/gu, " ")
    .trimStart()
    .replace(AFTER_UNSPACED, "");
}

/** Return a function that gives the ranges of these words that say a phrase. */
export function phraseFinder(words) {
  let all = "";
  const ends = words.map((word) => (all += folded(word.text)).length);
  const wordAt = (offset) => firstPassing(ends, (end) => end > offset);
  return (phrase) => {
    const wanted = folded(phrase).trimEnd();
    const ranges = [];
    for (let at = wanted ? all.indexOf(wanted) : -1; at >= 0; at = all.indexOf(wanted, ends[ranges.at(-1).stop - 1])) {
      ranges.push({ first: wordAt(at), stop: wordAt(at + wanted.length - 1) + 1 });
    }
    return ranges;
  };
}
