// Edits as a report keeps them: in the browser's storage, since a page cannot write to its own folder.

import { editable, recipeOf } from "./clips.js";
import { readStored, writeStored } from "./storage.js";

const DRAFT_PREFIX = "rhapsody.draft.";
const MAX_UNDO_STEPS = 200;
// A step holds the words of every clip, and a tab may store 5 MB.
const MAX_RELOADED_STEPS = 20;

/** Return the drafts of all the reports that share this one's storage, oldest first, each with its `key`. */
function allDrafts() {
  try {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(DRAFT_PREFIX));
    const drafts = keys.map((key) => ({ ...readStored("localStorage", key), key }));
    return drafts.filter((draft) => draft.edits).sort((one, other) => one.editedAt - other.editedAt);
  } catch {
    return [];
  }
}

/**
 * See `Editor` for what a store does. A draft belongs to one report's content, so a report that is written anew starts
 * afresh. It is {episode, path, revision, editedAt, edits, downloaded: the revision last saved, posted: every clip
 * saved as posted}.
 */
export class BrowserStore {
  /** False once the browser has refused to store an edit. */
  isKeeping = true;

  #key;
  #draft;
  #original;
  #files;
  #history;

  constructor(selection, { digest, episode, files }) {
    const clips = [
      ...selection.clips.map((clip, at) => editable(clip, `clip-${at + 1}`)),
      ...selection.dropped.map((clip, at) => editable(clip, `dropped-${at + 1}`, true)),
    ];
    this.#key = DRAFT_PREFIX + digest;
    this.#files = new Map(files.map((own, at) => [recipeOf(clips[at]), own]));
    this.#original = { clips, corrections: [], speakers: {} };
    const posted = clips.filter((clip) => clip.posted).map(({ id, start, end }) => ({ id, start, end }));
    this.#draft = { episode, revision: "", editedAt: 0, edits: this.#original, downloaded: null, posted };
    this.#history = readStored("sessionStorage", this.#key) ?? {};
    this.#forgetIfOvertaken();
    this.#catchUp();
    addEventListener("pagehide", () => {
      const [past, future] = [this.#history.past, this.#history.future].map((steps) =>
        steps.slice(-MAX_RELOADED_STEPS),
      );
      writeStored("sessionStorage", this.#key, { revision: this.#history.revision, past, future });
    });
  }

  get state() {
    const { revision, edits, downloaded } = this.#draft;
    const files = Object.fromEntries(edits.clips.map((clip) => [clip.id, this.#files.get(recipeOf(clip)) ?? []]));
    const isUnsaved =
      downloaded === null ? JSON.stringify(edits) !== JSON.stringify(this.#original) : downloaded !== revision;
    const [canUndo, canRedo] = [this.#history.past, this.#history.future].map((steps) => steps.length > 0);
    return { revision, edits, files, canUndo, canRedo, isUnsaved, wasSaved: downloaded !== null };
  }

  /** The draft of another report of this episode, if it has edits that a Save from here would undo or miss. */
  get laterDraft() {
    const own = this.#draft;
    const latest = allDrafts().findLast((draft) => draft.episode === own.episode && draft.editedAt > own.editedAt);
    return latest && (own.editedAt || latest.downloaded !== latest.revision) ? latest : null;
  }

  /** Call `changed` when another tab has stored something. */
  onChange(changed) {
    addEventListener("storage", ({ key }) => key === this.#key && changed());
  }

  async load() {
    this.#catchUp();
    return this.state;
  }

  async save(revision, edits, group) {
    this.#check(revision);
    const { past, group: lastGroup } = this.#history;
    const steps = group && group === lastGroup ? past : [...past, this.#draft.edits].slice(-MAX_UNDO_STEPS);
    return this.#change(edits, { past: steps, future: [], group });
  }

  async undo(revision) {
    this.#check(revision);
    const { past, future } = this.#history;
    return this.#change(past.at(-1), { past: past.slice(0, -1), future: [...future, this.#draft.edits] });
  }

  async redo(revision) {
    this.#check(revision);
    const { past, future } = this.#history;
    return this.#change(future.at(-1), { past: [...past, this.#draft.edits], future: future.slice(0, -1) });
  }

  /** Note that these clips are being saved to a file. Return the spans that were once saved as posted, and now not. */
  noteDownload(clips) {
    const ticked = clips.filter((clip) => clip.posted).map(({ id, start, end }) => ({ id, start, end }));
    const posted = [
      ...new Map([...this.#draft.posted, ...ticked].map((clip) => [JSON.stringify(clip), clip])).values(),
    ];
    this.#keep({ posted, downloaded: this.#draft.revision });
    return posted.filter((clip) => !ticked.some(({ id }) => id === clip.id)).map(({ start, end }) => ({ start, end }));
  }

  /** Rounds of edits can bring a report back to what it once held. Its draft from then has been rendered since. */
  #forgetIfOvertaken() {
    const here = allDrafts().filter(({ path }) => path === location.pathname);
    const own = here.find(({ key }) => key === this.#key);
    if (own && own !== here.at(-1) && own.downloaded === own.revision) localStorage.removeItem(this.#key);
  }

  #catchUp() {
    if (this.isKeeping) this.#draft = readStored("localStorage", this.#key) ?? this.#draft;
    // This tab's steps lead back past another tab's edits, which they would undo unseen.
    const { revision } = this.#draft;
    if (this.#history.revision !== revision) this.#history = { revision, past: [], future: [] };
  }

  #check(revision) {
    this.#catchUp();
    if (revision !== this.#draft.revision)
      throw Object.assign(new Error(), { status: 409, answer: { state: this.state } });
  }

  #change(edits, history) {
    const revision = `${Date.now()}-${Math.random()}`;
    this.#history = { ...history, revision };
    this.#keep({ edits, revision, editedAt: Date.now(), path: location.pathname });
    return this.state;
  }

  #keep(values) {
    this.#draft = { ...this.#draft, ...values };
    this.isKeeping = writeStored("localStorage", this.#key, this.#draft);
    // Where storage is full, the oldest drafts that were saved as files make room.
    for (const old of this.isKeeping ? [] : allDrafts()) {
      if (old.key === this.#key || old.downloaded !== old.revision) continue;
      localStorage.removeItem(old.key);
      this.isKeeping = writeStored("localStorage", this.#key, this.#draft);
      if (this.isKeeping) break;
    }
  }
}
