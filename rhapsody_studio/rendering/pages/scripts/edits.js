// The edits themselves. Each returns a changed copy, of a clip or of all the edits: {clips, corrections, speakers}.

import { holds, isSameSpan } from "./clips.js";
import { isSameWord, middle, respelt } from "./words.js";

// Times are stored to the millisecond.
const TICK_S = 0.001;
const toTick = (seconds) => Number(seconds.toFixed(3));

/** Put a clip in place of the one with its id, or else last. */
export function withClip(edits, clip) {
  const isNew = !edits.clips.some(({ id }) => id === clip.id);
  return {
    ...edits,
    clips: isNew ? [...edits.clips, clip] : edits.clips.map((each) => (each.id === clip.id ? clip : each)),
  };
}

/** Move a clip's ends. Its score was for the old ones. Cuts that fall outside stay, in case an end moves back. */
export function withSpan(clip, span, wording) {
  return {
    ...clip,
    ...span,
    score: isSameSpan(clip, span) ? clip.score : null,
    words: wording.slice(wording.rangeOf(span)),
  };
}

/** Cut out some of a clip's words with the pause after them. The one before them then parts their neighbours. */
export function withStrike(clip, { first, stop }, { words }) {
  const [before, after] = [words[first - 1], words[stop]];
  const opensClip = !before || middle(before) < clip.start;
  const closesClip = !after || middle(after) > clip.end;
  // Words can overlap or last no time, and only their middles decide which are struck.
  const start = opensClip
    ? clip.start
    : Math.min(Math.max(words[first].start, middle(before) + TICK_S), middle(words[first]));
  const end = closesClip
    ? clip.end
    : Math.max(Math.min(after.start, middle(after) - TICK_S), middle(words[stop - 1]) + TICK_S);
  const cuts = [...clip.cuts, { start: toTick(start), end: toTick(end) }];
  return { ...clip, cuts: cuts.sort((one, other) => one.start - other.start) };
}

/** Bring struck words back. A cut that takes out only a pause stays. */
export function withoutStrike(clip, { first, stop }, { words }) {
  const start = Math.min(words[first - 1]?.end ?? 0, words[first].start);
  const end = Math.max(words[stop]?.start ?? Infinity, words[stop - 1].end);
  const strikesAny = (cut) => words.slice(first, stop).some((word) => holds(cut, middle(word)));
  // A cut's ends belong to it, so one that ends on a word of no length would still strike that.
  const [before, after] = [
    Math.min(start, middle(words[first]) - TICK_S),
    Math.max(end, middle(words[stop - 1]) + TICK_S),
  ].map(toTick);
  const rests = (cut) =>
    [
      { start: cut.start, end: before },
      { start: after, end: cut.end },
    ].filter((rest) => rest.end > rest.start);
  return { ...clip, cuts: clip.cuts.flatMap((cut) => (strikesAny(cut) ? rests(cut) : [cut])) };
}

/** Correct words in the transcript, and in every clip that has them. */
export function withCorrections(edits, corrected) {
  const correctionOf = (word) => corrected.find((each) => isSameWord(each, word));
  const inClip = (word) => (correctionOf(word) ? respelt(word, correctionOf(word).text) : word);
  return {
    ...edits,
    corrections: [...edits.corrections.filter((word) => !correctionOf(word)), ...corrected],
    clips: edits.clips.map((clip) => ({ ...clip, words: clip.words.map(inClip) })),
  };
}

/** Give another name to the speaker who is now shown as `shown`. `labels` are the transcript's own. */
export function withSpeaker(edits, shown, name, labels) {
  const names = new Map(Object.entries(edits.speakers));
  for (const label of labels) if ((names.get(label) ?? label) === shown) names.set(label, name);
  const renamed = (words) => words.map((word) => (word.speaker === shown ? { ...word, speaker: name } : word));
  return {
    speakers: Object.fromEntries(names),
    corrections: renamed(edits.corrections),
    clips: edits.clips.map((clip) => ({ ...clip, words: renamed(clip.words) })),
  };
}
