// The transcript as it is drawn: paragraphs of words, each marked by what it is part of.

import { holds, isStruck, pauseCuts } from "./clips.js";
import { $, clock, element } from "./dom.js";
import { SKIPPED_NAMES, replayShare } from "./timeline.js";
import { firstPassing, middle } from "./words.js";

const PARAGRAPH_S = 30;
const WORDS_PER_LINE = 13;
const VOICE_COLORS = 6;
// Once the user has scrolled, the transcript leaves off following the sound for this long.
const READING_MS = 4000;

// Each is a bit of a word's marks, and a class of its element.
const MARKS = ["in-clip", "in-open", "struck", "before-pause", "doubtful", "deleted", "match", "chosen", "cursor"];
const BIT = Object.fromEntries(MARKS.map((name, at) => [name, 1 << at]));

export class TranscriptView {
  root = $("#transcript");
  /** An element for each word, which has its `index`. */
  nodes = [];
  /** Ranges of words, each with its `node`. */
  paragraphs = [];

  #data;
  #editor;
  #drawn = { words: [] };
  #marks = new Uint16Array();
  #matches = [];
  #spoken = null;
  #revealing = null;
  #scrolledAt = -Infinity;

  constructor({ data, editor, player }) {
    this.#data = data;
    this.#editor = editor;
    editor.watch(() => this.#draw());
    player.watch(() => this.#showSpoken(player));
    for (const kind of ["wheel", "touchmove", "pointerdown", "keydown"]) {
      this.root.addEventListener(kind, () => (this.#scrolledAt = performance.now()), { passive: true });
    }
  }

  /** Mark these ranges as what a search found. */
  set matches(ranges) {
    this.#matches = ranges;
    this.#mark();
  }

  /** Scroll a word into view, if it is not. With `toTop`, scroll so that what follows it can be read too. */
  reveal(index, { toTop = false } = {}) {
    const node = this.nodes[index];
    if (!node || !this.root.offsetParent) return;
    const place = (retries) => {
      const [word, view] = [node, this.root].map((each) => each.getBoundingClientRect());
      const wanted = view.top + view.height * (toTop ? 0.18 : 0.4);
      if (toTop ? Math.abs(word.top - wanted) < 2 : word.top > view.top + 8 && word.bottom < view.bottom - 40) return;
      this.root.scrollTop += word.top - wanted;
      // Paragraphs are laid out only near the view, so the first jump goes by guesses at their heights.
      if (retries) requestAnimationFrame(() => this.#revealing === node && place(retries - 1));
    };
    this.#revealing = node;
    place(3);
  }

  paragraphOf(index) {
    return firstPassing(this.paragraphs, ({ stop }) => stop > index);
  }

  isDoubtful(word) {
    return (word.confidence ?? 1) < this.#data.doubtful;
  }

  #draw() {
    const { wording } = this.#editor;
    const [words, before] = [wording.words, this.#drawn.words];
    if (
      words.length !== before.length ||
      words.some((word, at) => (word.speaker || "") !== (before[at].speaker || ""))
    ) {
      const top = this.paragraphs.find(({ node }) => node.offsetTop >= this.root.scrollTop);
      this.#build(wording);
      if (top)
        this.root.scrollTop = this.nodes[wording.wordAt(before[top.first].start)]?.closest(".paragraph").offsetTop;
    } else {
      words.forEach((word, at) => word.text === before[at].text || (this.nodes[at].textContent = `${word.text} `));
    }
    this.#drawn = wording;
    this.#mark();
  }

  #build(wording) {
    const { words, sentences } = wording;
    const voices = [...new Set(words.map((word) => word.speaker).filter(Boolean))];
    const isNamed = voices.length > 1 || !this.#data.placeholders.includes(voices[0]);
    this.paragraphs = [];
    for (const sentence of sentences) {
      const span = wording.spanOf(sentence);
      const skipped = this.#data.selection.skipped.find((part) => holds(part, middle(span)));
      const speaker = words[sentence.first].speaker;
      const last = this.paragraphs.at(-1);
      if (last && last.speaker === speaker && last.skipped === skipped && span.start - last.start < PARAGRAPH_S)
        last.stop = sentence.stop;
      else this.paragraphs.push({ ...sentence, start: span.start, speaker, skipped });
    }
    this.nodes = words.map(({ text }, index) =>
      Object.assign(document.createElement("span"), { index, textContent: `${text} ` }),
    );
    this.#marks = new Uint16Array(words.length);
    const share = replayShare(this.#data.selection);
    this.paragraphs.forEach((paragraph, at) => {
      const { first, stop, start, speaker, skipped } = paragraph;
      const before = this.paragraphs[at - 1];
      const labels = [
        isNamed && speaker && speaker !== before?.speaker && this.#speakerLabel(speaker, voices),
        skipped && skipped !== before?.skipped && element("span", { className: "badge" }, SKIPPED_NAMES[skipped.kind]),
      ].filter(Boolean);
      paragraph.node = element(
        "div",
        { className: skipped ? "paragraph skipped" : "paragraph", first, stop },
        labels.length > 0 && element("div", { className: "labels" }, ...labels),
        element("span", { className: "time" }, clock(start)),
        element("p", { dir: "auto" }, ...this.nodes.slice(first, stop)),
      );
      paragraph.node.style.setProperty("--replay", share(middle(wording.spanOf(paragraph))).toFixed(2));
      paragraph.node.style.setProperty("--lines", Math.ceil((stop - first) / WORDS_PER_LINE) + labels.length);
    });
    this.root.replaceChildren(...this.paragraphs.map(({ node }) => node));
  }

  #speakerLabel(speaker, voices) {
    const className = `speaker voice-${voices.indexOf(speaker) % VOICE_COLORS}`;
    return element("button", { className, tabIndex: -1, dir: "auto", title: "Rename this speaker (S)" }, speaker);
  }

  /** Only the words whose marks have changed are touched, so an edit takes as long in any length of episode. */
  #mark() {
    const { wording, kept, clip, range, chosen } = this.#editor;
    const marks = new Uint16Array(wording.words.length);
    const add = ({ first, stop }, bit) => {
      for (let at = first; at < stop; at++) marks[at] |= bit;
    };
    for (const each of [...kept, ...(clip ? [clip] : [])]) {
      const own = wording.rangeOf(each);
      for (let at = own.first; at < own.stop; at++) {
        marks[at] =
          (each === clip ? BIT["in-open"] : BIT["in-clip"]) | (isStruck(each, wording.words[at]) ? BIT.struck : 0);
      }
      for (const { index } of pauseCuts(each)) marks[own.first + index] |= BIT["before-pause"];
    }
    wording.words.forEach(
      (word, at) => (marks[at] |= !word.text ? BIT.deleted : this.isDoubtful(word) ? BIT.doubtful : 0),
    );
    for (const match of this.#matches) add(match, BIT.match);
    if (range) add(range, BIT.chosen);
    if (chosen) marks[chosen.cursor] |= BIT.cursor;
    marks.forEach((bits, at) => {
      const changed = bits ^ this.#marks[at];
      if (changed)
        for (const name of MARKS)
          if (changed & BIT[name]) this.nodes[at].classList.toggle(name, (bits & BIT[name]) > 0);
    });
    this.#marks = marks;
    this.root.classList.toggle("has-cursor", Boolean(chosen));
  }

  #showSpoken({ time, isPlaying }) {
    const node = isPlaying ? this.nodes[this.#editor.wording.wordAt(time)] : null;
    if (node === this.#spoken) return;
    this.#spoken?.classList.remove("spoken");
    this.#spoken = node;
    node?.classList.add("spoken");
    if (node && performance.now() - this.#scrolledAt > READING_MS) this.reveal(node.index);
  }
}
