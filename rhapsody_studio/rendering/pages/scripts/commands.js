// What the user can do to clips and words. Buttons and keys both come here.

import { editable, holds, isSameSpan, isStruck, lengthOf, pauseCuts } from "./clips.js";
import { toast } from "./dom.js";
import { withClip, withSpan, withStrike, withoutStrike } from "./edits.js";
import { middle, textOf } from "./words.js";

const NEW_CLIP_S = 30;
const MIN_CHOSEN_CLIP_WORDS = 3;
const NEW_TITLE_WORDS = 10;

export class Commands {
  /** Called with each clip that `open` opens. */
  onOpen = () => {};

  #editor;
  #player;
  #limits;
  #duration;

  constructor(data, editor, player) {
    this.#editor = editor;
    this.#player = player;
    this.#limits = data.clipSeconds;
    this.#duration = data.selection.duration;
  }

  /** Open a clip at its beginning. */
  open(clip) {
    this.#editor.open(clip);
    this.#player.cue(clip);
    this.onOpen(clip);
  }

  /** Open the next kept clip, or with -1 the one before. */
  openNeighbour(step) {
    const { kept, clip } = this.#editor;
    const neighbour = kept[kept.findIndex(({ id }) => id === clip?.id) + step];
    if (neighbour) this.open(neighbour);
  }

  /** Go to a time. Inside the open clip, playing keeps to that. */
  goTo(time) {
    const { clip } = this.#editor;
    this.#player.seek(time, clip && holds(clip, time) ? clip : null);
  }

  /** Go to a word. `opening` lets that open another clip, which holds it. */
  goToWord(index, { opening = false } = {}) {
    const word = this.#editor.wording.words[index];
    const holder = this.#holderOf({ first: index, stop: index + 1 });
    if (opening && holder) this.#editor.open(holder);
    const { clip } = this.#editor;
    this.goTo(clip && holds(clip, middle(word)) ? Math.max(word.start, clip.start) : word.start);
  }

  /** Change some of a clip's values, unless it could then not be cut. Return whether it was changed. */
  update(clip, values, group) {
    const changed = { ...clip, ...values };
    const fault = this.#faultOf(changed);
    if (fault) toast(fault);
    else this.#editor.commit(withClip(this.#editor.edits, changed), group);
    return !fault;
  }

  /** Move the open clip's "start", its "end", or both to the selected words. */
  setEnds(...ends) {
    const { clip, range, wording } = this.#editor;
    if (!clip || !range) return;
    const chosen = wording.spanOf(range);
    this.#move(clip, Object.fromEntries(ends.map((end) => [end, chosen[end]])));
  }

  /** Return the time to which the open clip's "start" or "end" would move by a sentence, or null if it cannot. */
  nudged(end, step) {
    const { clip, wording } = this.#editor;
    const own = wording.rangeOf(clip);
    const edge = end === "start" ? "first" : "stop";
    const isBeyond = (sentence) => step * (sentence[edge] - own[edge]) > 0;
    const sentence = step > 0 ? wording.sentences.find(isBeyond) : wording.sentences.findLast(isBeyond);
    const time = sentence && wording.spanOf(sentence)[end];
    return sentence && !this.#faultOf({ ...clip, [end]: time }) ? time : null;
  }

  nudge(end, step) {
    const time = this.nudged(end, step);
    if (time !== null) this.#move(this.#editor.clip, { [end]: time });
  }

  /** Make a clip of the selected words or, of only a few, of half a minute from the playhead's sentence on. */
  addClip() {
    const { range, wording } = this.#editor;
    if (!wording.words.length) return;
    const isChosen = range && range.stop - range.first >= MIN_CHOSEN_CLIP_WORDS;
    const span = isChosen ? wording.spanOf(range) : this.#passageAt(this.#player.time);
    const twin = this.#editor.edits.clips.find((clip) => isSameSpan(clip, span));
    const blank = editable(
      { title: "", score: null },
      `new-${Date.now().toString(36)}-${this.#editor.edits.clips.length}`,
    );
    const clip = twin ?? withSpan(blank, span, wording);
    const { first } = wording.rangeOf(span);
    const restOfSentence = wording.sentences[wording.sentenceOf(first)].stop - first;
    const title = clip.title || textOf(clip.words.slice(0, Math.min(NEW_TITLE_WORDS, restOfSentence)));
    if (this.update(clip, { title, dropped: false })) this.open({ ...clip, title, dropped: false });
  }

  /** Whether all the selected words are struck out already. Null where they are in no clip. */
  get isStruck() {
    const target = this.#strikeTarget();
    return target && this.#editor.wording.slice(target.range).every((word) => isStruck(target.clip, word));
  }

  /** Strike the selected words out of their clip, or bring them back. */
  toggleStrike() {
    const target = this.#strikeTarget();
    if (!target) return this.#editor.range && toast("Only the words of a clip can be struck out.");
    const change = this.isStruck ? withoutStrike : withStrike;
    this.#editor.open(target.clip);
    this.update(target.clip, change(target.clip, target.range, this.#editor.wording));
  }

  /** The open clip's cuts that take out a pause after a selected word. */
  get chosenPauses() {
    const { clip, range, wording } = this.#editor;
    if (!clip || !range) return [];
    const { first } = wording.rangeOf(clip);
    return pauseCuts(clip)
      .filter(({ index }) => range.first <= first + index && first + index < range.stop)
      .map(({ cut }) => cut);
  }

  restorePauses() {
    const [{ clip }, pauses] = [this.#editor, this.chosenPauses];
    if (pauses.length) this.update(clip, { cuts: clip.cuts.filter((cut) => !pauses.includes(cut)) });
  }

  #strikeTarget() {
    const { range, wording } = this.#editor;
    const clip = range && this.#holderOf(range);
    if (!clip) return null;
    const own = wording.rangeOf(clip);
    return { clip, range: { first: Math.max(range.first, own.first), stop: Math.min(range.stop, own.stop) } };
  }

  /** Return a clip that has some of these words: the open one, if it does. */
  #holderOf(range) {
    const { clip, kept, wording } = this.#editor;
    return [...(clip ? [clip] : []), ...kept].find((each) => {
      const own = wording.rangeOf(each);
      return own.first < range.stop && range.first < own.stop;
    });
  }

  #move(clip, ends) {
    this.update(clip, withSpan(clip, { start: clip.start, end: clip.end, ...ends }, this.#editor.wording));
  }

  #passageAt(time) {
    const { wording } = this.#editor;
    const { sentences } = wording;
    let first = wording.sentenceOf(wording.wordAt(time));
    let last = first;
    const span = () => wording.spanOf({ first: sentences[first].first, stop: sentences[last].stop });
    const seconds = () => span().end - span().start;
    while (seconds() < NEW_CLIP_S && last + 1 < sentences.length) last++;
    while (seconds() < this.#limits.least && first > 0) first--;
    return { start: span().start, end: Math.min(span().end, span().start + this.#limits.most) };
  }

  #faultOf(clip) {
    const { least, most } = this.#limits;
    if (clip.end <= clip.start) return "A clip must start before it ends.";
    if (clip.end - clip.start > most) return `A clip can last at most ${most / 60} minutes.`;
    if (clip.end - least > this.#duration) return "The recording ends before those words do.";
    return lengthOf(clip) < least ? `A clip must last at least ${least} s.` : null;
  }
}
