// Correcting words and naming speakers, where they stand in the transcript.

import { $, counted, element, toast } from "./dom.js";
import { withCorrections, withSpeaker } from "./edits.js";
import { request } from "./http.js";
import { fitted, glossaryEntry, mishearings, withName } from "./spelling.js";
import { textOf } from "./words.js";

const MAX_CORRECTED_WORDS = 100;

export class Correcting {
  #studio;
  #editor;
  #commands;
  #transcript;

  constructor({ data, editor, commands, transcript }) {
    this.#studio = data.studio;
    this.#editor = editor;
    this.#commands = commands;
    this.#transcript = transcript;
    transcript.root.addEventListener("dblclick", ({ target }) => target.index === undefined || this.correct());
    transcript.root.addEventListener("click", ({ target }) => target.matches(".speaker") && this.#rename(target));
  }

  /** Type over the selected words. Enter on a doubtful word that is right confirms it. */
  correct() {
    const { range, wording } = this.#editor;
    if (!range) return;
    const before = wording.slice(range);
    if (before.length > MAX_CORRECTED_WORDS) return toast(`Select up to ${MAX_CORRECTED_WORDS} words to correct.`);
    this.#typeOver(
      this.#transcript.nodes.slice(range.first, range.stop),
      textOf(before),
      "Correction",
      (text, isConfirmed) => {
        if (text === textOf(before) && !isConfirmed) return;
        const after =
          text === textOf(before) ? before.flatMap((word) => fitted([word], word.text)) : fitted(before, text);
        const changed = after.filter(
          (word, at) => word.text !== before[at].text || this.#transcript.isDoubtful(before[at]),
        );
        this.#editor.commit(withCorrections(this.#editor.edits, changed));
        const entry = glossaryEntry(before, after);
        if (entry) this.#offer(entry);
      },
    );
  }

  /** Type over the name of whoever says the selected word. */
  renameSpeaker() {
    const { paragraphs } = this.#transcript;
    const upToCursor = paragraphs.slice(0, this.#transcript.paragraphOf(this.#editor.chosen?.cursor ?? 0) + 1);
    const label = upToCursor.map(({ node }) => $(".speaker", node)).findLast(Boolean);
    if (label) this.#rename(label);
  }

  /** Select the next word that the recognizer was unsure of. Those in kept clips come first, since they get posted. */
  nextDoubtful() {
    const { wording, chosen, kept } = this.#editor;
    const all = wording.words.flatMap((word, at) => (this.#transcript.isDoubtful(word) ? [at] : []));
    const ranges = kept.map((clip) => wording.rangeOf(clip));
    const turnOf = (at) =>
      ranges.some(({ first, stop }) => first <= at && at < stop) ? at : at + wording.words.length;
    const inTurn = all.sort((one, other) => turnOf(one) - turnOf(other));
    const index = inTurn.find((at) => chosen && turnOf(at) > turnOf(chosen.cursor)) ?? inTurn[0];
    if (index === undefined) return;
    this.#editor.set({ chosen: { anchor: index, cursor: index } });
    this.#commands.goToWord(index, { opening: true });
    this.#transcript.root.focus({ preventScroll: true });
    this.#transcript.reveal(index);
  }

  #rename(label) {
    const shown = label.textContent;
    this.#typeOver([label], shown, "Speaker’s name", (name) => {
      if (name && name !== shown)
        this.#editor.commit(withSpeaker(this.#editor.edits, shown, name, this.#editor.wording.labels));
    });
  }

  /** Put a field in the place of some elements. Enter or leaving it calls `done(text, byEnter)`, and Escape does not. */
  #typeOver(nodes, value, label, done) {
    if (nodes[0].hidden) return;
    const field = element("input", {
      className: "in-place",
      value,
      dir: "auto",
      autocomplete: "off",
      "aria-label": label,
    });
    const fit = () => (field.size = Math.max(field.value.length + 1, 4));
    const close = (key) => {
      field.onblur = null;
      field.remove();
      for (const node of nodes) node.hidden = false;
      if (key) this.#transcript.root.focus({ preventScroll: true });
      if (key !== "Escape") done(field.value.trim().replace(/\s+/g, " "), key === "Enter");
    };
    field.oninput = fit;
    // It stays open while the user looks a name up in another window.
    field.onblur = () => document.hasFocus() && close();
    field.onkeydown = (event) => {
      event.stopPropagation();
      if (!event.isComposing && (event.key === "Enter" || event.key === "Escape")) close(event.key);
    };
    fit();
    nodes[0].before(field);
    for (const node of nodes) node.hidden = true;
    field.focus();
    field.select();
  }

  #offer(entry) {
    const count = mishearings(this.#editor.wording.words, entry).length;
    const elsewhere = count ? ` This episode has it in ${counted(count, "other place")}.` : "";
    const action = {
      label: this.#studio ? "Add to glossary (G)" : "Copy for the glossary (G)",
      run: () => this.#addToGlossary(entry),
    };
    toast(`Always write “${entry.name}” for “${entry.heard}”?${elsewhere}`, { action });
  }

  /** A report cannot write to the show's settings, so it hands the user the line. */
  async #addToGlossary(entry) {
    const line = `${JSON.stringify(entry.name)} = [${JSON.stringify(entry.heard)}]`;
    try {
      await (this.#studio
        ? request("POST", `${this.#studio.api}/glossary`, entry)
        : navigator.clipboard.writeText(line));
    } catch (error) {
      return toast(error.message, { error: true });
    }
    const corrections = mishearings(this.#editor.wording.words, entry);
    const edits = withCorrections(this.#editor.edits, corrections.flat());
    const respelt = (clip) => ({ ...clip, title: withName(clip.title, entry), post: withName(clip.post, entry) });
    this.#editor.commit({ ...edits, clips: edits.clips.map(respelt) });
    const added = this.#studio
      ? `“${entry.name}” is in the glossary.`
      : `Copied. Paste it under [glossary] in rhapsody.toml: ${line}`;
    toast(corrections.length ? `Corrected ${counted(corrections.length, "other place")}. ${added}` : added);
  }
}
