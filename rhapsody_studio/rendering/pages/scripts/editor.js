// The page's one state. Views only read it, and draw themselves again whenever it says that it has changed.

import { editable, isSameSpan, recipeOf } from "./clips.js";
import { withSpan } from "./edits.js";
import { isEqual, merged } from "./merging.js";
import { Wording } from "./words.js";

const RETRY_MS = 2000;
const complete = ({ clips, corrections, speakers }) => ({
  clips: clips.map((clip) => editable(clip, clip.id, Boolean(clip.dropped))),
  corrections: corrections ?? [],
  speakers: speakers ?? {},
});

/**
 * An edit shows at once, and is then handed to a store: the studio's, or the browser's for a report.
 *
 * A store has `state`, as at the page's opening, and `load()`, `save(revision, edits, group)`, `undo(revision)` and
 * `redo(revision)`, which each resolve to its state: {revision, edits, canUndo, canRedo, files}. Where `revision` is
 * not the latest, they throw an error whose `status` is 409 and whose `answer.state` is the latest state.
 */
export class Editor {
  /** {clips, corrections, speakers}, as they are on the screen. */
  edits;
  /** The episode's words, with the edits. */
  wording;
  /** The store's last state. */
  stored;
  /** Why edits are not being stored: {conflict: the store's state}, {message}, or null. */
  trouble = null;
  /** The selected words, as {anchor, cursor}: indexes, in either order. */
  chosen = null;
  /** Of the preview and of exports: "9:16" or the like, or "audio". */
  shape;
  /** {topic, clips}: the last search for a topic. */
  found = null;

  #data;
  #store;
  #notify;
  #clipId;
  #wordingInputs = [];
  #waiting = [];
  #sending = null;
  #watchers = [];

  /** `notify(text, options)` tells the user of what they did not do here. */
  constructor(data, store, notify) {
    this.#data = data;
    this.#store = store;
    this.#notify = notify;
    this.stored = store.state;
    this.#show(store.state.edits);
  }

  /** Call `draw` now, and after every change. */
  watch(draw) {
    this.#watchers.push(draw);
    draw();
  }

  /** Change what is not an edit: `chosen`, `shape` or `found`. */
  set(values) {
    Object.assign(this, values);
    for (const draw of this.#watchers) draw();
  }

  get kept() {
    return this.edits.clips.filter((clip) => !clip.dropped);
  }

  get runnersUp() {
    // One that the topic has found too is listed there alone.
    const found = new Set(this.onTopic.map(({ id }) => id));
    return this.#offered(this.#data.selection.runners_up).filter(({ id }) => !found.has(id));
  }

  get onTopic() {
    return this.#offered(this.found?.clips ?? []);
  }

  /** The clip that is open. It may be only an offer, which any edit of it takes up. Null if there is none at all. */
  get clip() {
    const isOpen = ({ id }) => id === this.#clipId;
    return this.edits.clips.find(isOpen) ?? [...this.onTopic, ...this.runnersUp].find(isOpen) ?? this.kept[0] ?? null;
  }

  /** The selected words as a range, or null. */
  get range() {
    if (!this.chosen) return null;
    const { anchor, cursor } = this.chosen;
    return { first: Math.min(anchor, cursor), stop: Math.max(anchor, cursor) + 1 };
  }

  get isStored() {
    return !this.#waiting.length;
  }

  isOffer(clip) {
    return !this.edits.clips.some(({ id }) => id === clip.id);
  }

  open(clip) {
    this.#clipId = clip.id;
    this.set({});
  }

  /** Return those of a clip's files that hold what the page shows. */
  filesOf(clip) {
    const stored = this.stored.edits.clips.find(({ id }) => id === clip.id);
    return stored && recipeOf(editable(stored)) === recipeOf(clip) ? (this.stored.files[clip.id] ?? []) : [];
  }

  /** Show and store new edits. Those in a row with one `group`, such as a title's letters, are undone together. */
  commit(edits, group = "") {
    if (isEqual(edits, this.edits)) return;
    const last = this.#waiting.at(-1);
    if (group && last?.group === group && !last.isSent) this.#waiting.pop();
    this.#show(edits);
    this.#send(this.#saving(edits, group));
  }

  undo() {
    if (!this.trouble)
      this.#send({ run: (revision) => (this.stored.canUndo ? this.#store.undo(revision) : this.stored) });
  }

  redo() {
    if (!this.trouble)
      this.#send({ run: (revision) => (this.stored.canRedo ? this.#store.redo(revision) : this.stored) });
  }

  /** Resolve once nothing is on its way to the store, to whether all has arrived. */
  async settled() {
    await this.#sending;
    return this.isStored;
  }

  /** Catch up with the store, which another tab or an export may have changed. */
  async refresh() {
    if (!(await this.settled())) return;
    const before = this.stored;
    const state = await this.#store.load().catch(() => null); // the next edit tells the user
    if (!state || !this.isStored || this.stored !== before) return;
    this.stored = state;
    if (!isEqual(state.edits, before.edits)) {
      this.#show(state.edits);
      this.#notify("This episode was changed elsewhere, and the page has caught up.");
    }
    this.set({});
  }

  /** End a conflict. What both sides changed becomes as on this page if `keepOwn`, and else as in the store. */
  resolve(keepOwn) {
    const latest = this.trouble.conflict;
    this.#startOverFrom(latest, this.#mergedWith(latest, keepOwn).edits);
    this.#send();
  }

  #mergedWith(state, keepOwn) {
    return merged(complete(this.stored.edits), this.edits, complete(state.edits), keepOwn);
  }

  /** Show `edits`, and have them follow the store's `state` in place of all that was waiting. */
  #startOverFrom(state, edits) {
    this.#waiting = isEqual(edits, complete(state.edits)) ? [] : [this.#saving(edits)];
    [this.stored, this.trouble] = [state, null];
    this.#show(edits);
  }

  #saving(edits, group = "") {
    return { edits, group, run: (revision) => this.#store.save(revision, edits, group) };
  }

  #offered(records) {
    const offers = records.map((record) => editable(record, `at-${record.start}-${record.end}`));
    const isTaken = (offer) => this.edits.clips.some((clip) => clip.id === offer.id || isSameSpan(clip, offer));
    return offers
      .filter((offer) => !isTaken(offer))
      .map((offer) => withSpan(offer, { start: offer.start, end: offer.end }, this.wording));
  }

  #show(edits) {
    this.edits = complete(edits);
    const inputs = [this.edits.corrections, this.edits.speakers, ...this.edits.clips.map((clip) => clip.words)];
    if (inputs.length === this.#wordingInputs.length && inputs.every((input, at) => input === this.#wordingInputs[at]))
      return;
    const count = this.wording?.words.length;
    this.#wordingInputs = inputs;
    this.wording = new Wording(this.#data.selection, this.#data.sentenceStarts, this.edits);
    if (this.wording.words.length !== count) this.chosen = null;
  }

  #send(step) {
    if (step) this.#waiting.push(step);
    this.#sending ??= this.#sendAll().finally(() => (this.#sending = null));
    this.set({});
  }

  async #sendAll() {
    while (this.#waiting.length && !this.trouble?.conflict) {
      const step = Object.assign(this.#waiting[0], { isSent: true });
      try {
        this.#arrived(step, await step.run(this.stored.revision));
      } catch (error) {
        if (!this.#recovers(step, error)) return this.set({});
      }
      this.set({});
    }
  }

  #arrived(step, state) {
    this.#waiting.shift();
    [this.stored, this.trouble] = [state, null];
    if (!step.edits && !this.#waiting.some((later) => later.edits)) this.#show(state.edits);
  }

  /** Deal with a step's failure, and return whether the next can follow now. */
  #recovers(step, { status, answer, message }) {
    if (status === 409 && answer.state) {
      // The answer to an earlier try may be all that was lost.
      if (step.edits && isEqual(complete(answer.state.edits), complete(step.edits))) {
        this.#arrived(step, answer.state);
        return true;
      }
      const { edits, isContested } = this.#mergedWith(answer.state);
      if (isContested) {
        this.trouble = { conflict: answer.state };
        return false;
      }
      this.#startOverFrom(answer.state, edits);
      this.#notify(
        `This episode was changed elsewhere. ${step.edits ? "The page now has both sets of edits." : "Nothing was undone or redone."}`,
      );
      return true;
    }
    if (status === 400) {
      this.#startOverFrom(this.stored, complete(this.stored.edits));
      this.#notify(message, { error: true });
      return true;
    }
    this.trouble = { message };
    setTimeout(() => this.#send(), RETRY_MS);
    return false;
  }
}
