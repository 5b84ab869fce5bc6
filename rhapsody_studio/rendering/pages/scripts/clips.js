// What follows from a clip's record. It mirrors `Clip` in clips/selection.py.

import { middle, textOf } from "./words.js";

/** Return what the cuts leave of a clip, in order. */
export function piecesOf(clip) {
  const pieces = [];
  let start = clip.start;
  for (const cut of clip.cuts.filter((each) => each.end > each.start).sort((one, other) => one.start - other.start)) {
    pieces.push({ start, end: Math.min(cut.start, clip.end) });
    start = Math.max(start, cut.end);
  }
  return [...pieces, { start, end: clip.end }].filter((piece) => piece.end > piece.start);
}

/** Return how many seconds of these pieces have played by a time in the episode. */
export function playedBy(pieces, time) {
  return pieces.reduce((sum, { start, end }) => sum + Math.min(Math.max(time - start, 0), end - start), 0);
}

/** Undo `playedBy`. */
export function episodeTime(pieces, played) {
  for (const { start, end } of pieces) {
    if (played < end - start) return start + played;
    played -= end - start;
  }
  return pieces.at(-1).end;
}

export const lengthOf = (clip) => playedBy(piecesOf(clip), clip.end);
export const holds = ({ start, end }, time) => start <= time && time <= end;
export const isStruck = (clip, word) => clip.cuts.some((cut) => holds(cut, middle(word)));
export const keptWords = (clip) => clip.words.filter((word) => word.text && !isStruck(clip, word));
export const isSameSpan = (one, other) => one.start === other.start && one.end === other.end;
export const excerptOf = (clip) => textOf(keptWords(clip).slice(0, 40));
export const titleOf = (clip) => clip.title.trim() || "Untitled";

/** Return the cuts within a clip that strike no word, each with the `index` of the clip's word before it. */
export function pauseCuts(clip) {
  const pauses = clip.cuts.filter(
    (cut) => cut.end > clip.start && cut.start < clip.end && !clip.words.some((word) => holds(cut, middle(word))),
  );
  return pauses.map((cut) => ({
    cut,
    index: Math.max(
      0,
      clip.words.findLastIndex((word) => middle(word) < cut.start),
    ),
  }));
}

/** Return a text that differs whenever a clip's files would. */
export function recipeOf(clip) {
  return JSON.stringify([
    clip.title,
    piecesOf(clip),
    keptWords(clip).map((word) => [word.text, word.start, word.speaker || null]),
  ]);
}

/** Return a clip's record with what the page adds to it. */
export const editable = (record, id, dropped = false) => ({
  post: "",
  cuts: [],
  posted: false,
  ...record,
  id,
  dropped,
});

/** Return the shape of a clip's video from its file's name, such as "9:16". It is undefined for any other file. */
export const shapeOfFile = ({ name }) =>
  name
    .match(/\.(\d+)x(\d+)(?:-\d+)?\.mp4$/)
    ?.slice(1)
    .join(":");
