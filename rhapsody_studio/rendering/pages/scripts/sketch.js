// A rough plan of a video, in the form that rendering/plan.py gives. It stands in where that cannot be asked, or has
// not answered yet: the picture is not cropped, and the text is not where the faces or the show's style would put it.

import { keptWords, piecesOf, playedBy } from "./clips.js";

// In pixels. `title`, `wave` and `caption` are heights of their middles.
const SKETCHES = {
  "9:16": { width: 1080, height: 1920, title: 360, wave: 900, caption: 1400, size: 80, letters: 20 },
  "1:1": { width: 1080, height: 1080, title: 130, wave: 520, caption: 920, size: 64, letters: 26 },
  "16:9": { width: 1920, height: 1080, title: 130, wave: 520, caption: 920, size: 72, letters: 40 },
};
const CAPTION_LINES = 2;
const TITLE_LINES = 3;
const TITLE_SCALE = 0.75;
const CAPTION_HOLD_S = 0.6;

/** Break words into lines of about so many letters. */
function wrapped(words, letters) {
  const lines = [];
  let used = Infinity;
  for (const word of words) {
    if (used + word.text.length > letters) [lines[lines.length], used] = [[], 0];
    lines.at(-1).push(word);
    used += word.text.length + 1;
  }
  return lines;
}

function inSentences(words) {
  const sentences = [[]];
  for (const word of words) {
    sentences.at(-1).push(word);
    if (/[.?!。？！]\W*$/.test(word.text)) sentences.push([]);
  }
  return sentences;
}

export function sketchPlan(clip, shape, style, hasPicture) {
  const sketch = SKETCHES[shape] ?? SKETCHES["16:9"];
  const { width, height } = sketch;
  const pieces = clip ? piecesOf(clip) : [];
  const text = (role, lines, size, y, start, end) => ({
    ...{ role, start, end, size, color: style.text_color, highlight: style.highlight_color },
    outline: { color: "#000000", width: size / 16 },
    lines: lines.map((words, at) => ({
      words,
      x: width / 2,
      y: y + size * (0.35 + 1.2 * (at - (lines.length - 1) / 2)),
    })),
  });

  const timed = (word) => ({ text: word.text, start: playedBy(pieces, word.start), end: playedBy(pieces, word.end) });
  const captions = inSentences(clip ? keptWords(clip).map(timed) : []).flatMap((sentence) => {
    const lines = wrapped(sentence, sketch.letters);
    return lines.flatMap((_, at) => (at % CAPTION_LINES ? [] : [lines.slice(at, at + CAPTION_LINES)]));
  });
  const texts = captions.map((lines, at) => {
    const end = Math.min(lines.at(-1).at(-1).end + CAPTION_HOLD_S, captions[at + 1]?.[0][0].start ?? Infinity);
    return text("caption", lines, sketch.size, sketch.caption, lines[0][0].start, end);
  });
  if (clip && style.title) {
    const words = clip.title
      .split(/\s+/)
      .filter(Boolean)
      .map((word) => ({ text: word, start: 0, end: 0 }));
    const lines = wrapped(words, sketch.letters / TITLE_SCALE).slice(0, TITLE_LINES);
    texts.unshift(text("title", lines, sketch.size * TITLE_SCALE, sketch.title, 0, Infinity));
  }

  const whole = { x: 0, y: 0, width, height };
  const panes = hasPicture ? [{ source: { x: 0, y: 0, width: 1, height: 1 }, area: whole }] : [];
  const wave = { x: 90, y: sketch.wave - 180, width: width - 180, height: 360 };
  return {
    ...{ width, height, pieces, texts, background: style.background_color },
    audiogram: hasPicture ? null : { wave, color: style.highlight_color },
    shots: [{ start: 0, end: Infinity, panes }],
  };
}
