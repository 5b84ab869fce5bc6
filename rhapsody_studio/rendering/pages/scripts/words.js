// The episode's words as they now read, and finding one's way among them.
// A range is {first, stop}: indexes of words, without `stop` itself.

export const middle = ({ start, end }) => (start + end) / 2;
export const isSameWord = (one, other) => one.start === other.start && one.end === other.end;
export const textOf = (words) =>
  words
    .map((word) => word.text)
    .filter(Boolean)
    .join(" ");

/** Return the index of the first item that passes a test which all later ones pass too, or else the length. */
export function firstPassing(items, test) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const half = (low + high) >> 1;
    if (test(items[half])) high = half;
    else low = half + 1;
  }
  return low;
}

function rangeIn(words, { start, end }) {
  return {
    first: firstPassing(words, (word) => middle(word) >= start),
    stop: firstPassing(words, (word) => middle(word) > end),
  };
}

/** A clip's own words are what is rendered, so they take the place of the episode's. Earlier clips win. */
function overlaid(words, clips) {
  const result = [...words];
  for (const clip of clips.toReversed()) {
    const { first, stop } = rangeIn(result, clip);
    result.splice(first, stop - first, ...clip.words);
  }
  return result;
}

/** Return a word with text that a person gave or confirmed, which is no longer in doubt. */
export function respelt({ confidence, ...word }, text) {
  return { ...word, text };
}

/** The words of a selection with some edits applied, and their sentences. It never changes. */
export class Wording {
  /** `sentenceStarts` are times, since a clip may hold more or fewer words than the episode has there. */
  constructor(selection, sentenceStarts, { clips, corrections, speakers }) {
    const names = new Map(Object.entries(speakers));
    const heard = overlaid(selection.words, [...selection.clips, ...selection.runners_up]);
    this.labels = new Set(heard.map((word) => word.speaker));
    const words = heard.map((word) => (names.has(word.speaker) ? { ...word, speaker: names.get(word.speaker) } : word));
    for (const correction of corrections) {
      const at = words.findIndex((word) => isSameWord(word, correction));
      if (at >= 0) words[at] = respelt(words[at], correction.text);
    }
    this.words = overlaid(
      words,
      clips.toSorted((one, other) => one.dropped - other.dropped),
    );

    const firsts = new Set([
      0,
      ...sentenceStarts.map((time) => firstPassing(this.words, (word) => middle(word) >= time)),
    ]);
    const inOrder = [...firsts].filter((first) => first < this.words.length).sort((one, other) => one - other);
    this.sentences = inOrder.map((first, at) => ({ first, stop: inOrder[at + 1] ?? this.words.length }));
  }

  /** Return the range of the words whose middles lie between two times. */
  rangeOf(span) {
    return rangeIn(this.words, span);
  }

  spanOf({ first, stop }) {
    return { start: this.words[first].start, end: this.words[stop - 1].end };
  }

  slice({ first, stop }) {
    return this.words.slice(first, stop);
  }

  /** Return the index of the word being spoken, or last spoken. */
  wordAt(time) {
    return Math.max(0, firstPassing(this.words, (word) => word.start > time + 0.002) - 1);
  }

  /** Return the index of the sentence that holds a word. */
  sentenceOf(index) {
    return Math.min(
      firstPassing(this.sentences, (sentence) => sentence.stop > index),
      this.sentences.length - 1,
    );
  }
}
