// Selecting words, by pointer and by keyboard.

import { $, clock } from "./dom.js";
import { textOf } from "./words.js";

export function mountChoosing({ editor, player, commands, transcript }) {
  const { root } = transcript;
  let isDragged = false;

  const choose = (cursor, extend) =>
    editor.set({ chosen: { anchor: extend && editor.chosen ? editor.chosen.anchor : cursor, cursor } });
  const cursor = () => editor.chosen?.cursor ?? editor.wording.wordAt(player.time);

  /** Return the index of the first word that lies, at least in part, after a point of the browser's selection. */
  function wordAfter(node, offset) {
    const word = node.parentNode;
    if (word.index !== undefined) return word.index + (offset >= node.length - 1 ? 1 : 0);
    const next = node.childNodes[offset];
    const paragraph = (next instanceof Element ? next : node instanceof Element ? node : word).closest(".paragraph");
    if (node.index !== undefined) return node.index + offset;
    if (!paragraph) return transcript.nodes.length;
    return next?.index ?? (!next && node.matches?.("p, .paragraph") ? paragraph.stop : paragraph.first);
  }

  // The browser does the dragging, the scrolling that goes with it, and a phone's handles. Only whole words are chosen.
  document.addEventListener("selectionchange", () => {
    const selection = getSelection();
    if (selection.isCollapsed || !root.contains(selection.anchorNode) || !root.contains(selection.focusNode)) return;
    const { startContainer, startOffset, endContainer, endOffset } = selection.getRangeAt(0);
    const first = wordAfter(startContainer, startOffset);
    const endsInWord = endContainer.parentNode.index !== undefined && endOffset > 0;
    const last = endsInWord ? endContainer.parentNode.index : wordAfter(endContainer, endOffset) - 1;
    if (first > last) return;
    isDragged = first < last;
    const isBackward = selection.direction === "backward";
    editor.set({ chosen: { anchor: isBackward ? last : first, cursor: isBackward ? first : last } });
  });
  root.addEventListener("mousedown", (event) => {
    if (event.target.matches("input")) return;
    isDragged = false;
    getSelection().removeAllRanges();
    if (event.shiftKey) event.preventDefault();
  });
  root.addEventListener("click", ({ target, shiftKey }) => {
    const index = target.matches(".time") ? target.parentNode.first : target.index;
    if (index === undefined || isDragged) return;
    root.focus({ preventScroll: true });
    choose(index, shiftKey);
    if (!shiftKey) commands.goToWord(index, { opening: true });
  });
  document.addEventListener("copy", (event) => {
    if (document.activeElement !== root || !editor.range) return;
    event.clipboardData.setData("text/plain", textOf(editor.wording.slice(editor.range)));
    event.preventDefault();
  });

  /** Return where a key takes the cursor, or undefined. Extending downwards takes in the whole of a sentence. */
  function destination(key, extend) {
    const { words, sentences } = editor.wording;
    const at = cursor();
    const by = (units, own, step) => {
      if (step < 0) return units[at > units[own].first ? own : Math.max(own - 1, 0)].first;
      if (!extend) return units[own].stop;
      return (at < units[own].stop - 1 ? units[own] : (units[own + 1] ?? units[own])).stop - 1;
    };
    const forwards = transcript.nodes[at].matches(":dir(rtl)") ? -1 : 1;
    const moves = {
      ArrowLeft: () => at - forwards,
      ArrowRight: () => at + forwards,
      ArrowUp: () => by(sentences, editor.wording.sentenceOf(at), -1),
      ArrowDown: () => by(sentences, editor.wording.sentenceOf(at), 1),
      PageUp: () => by(transcript.paragraphs, transcript.paragraphOf(at), -1),
      PageDown: () => by(transcript.paragraphs, transcript.paragraphOf(at), 1),
      Home: () => 0,
      End: () => words.length,
    };
    return moves[key] && Math.min(Math.max(moves[key](), 0), words.length - 1);
  }

  root.addEventListener("keydown", (event) => {
    if (event.target !== root || event.altKey || event.ctrlKey || event.metaKey || !transcript.nodes.length) return;
    if (event.key === "Escape") editor.set({ chosen: null });
    const index = destination(event.key, event.shiftKey);
    if (index === undefined) return;
    event.preventDefault();
    getSelection().removeAllRanges();
    if (!editor.chosen) choose(cursor());
    choose(index, event.shiftKey);
    if (!event.shiftKey) commands.goToWord(index);
    transcript.reveal(index);
    const { wording } = editor;
    const isByWord = event.key === "ArrowLeft" || event.key === "ArrowRight";
    const read = isByWord ? { first: index, stop: index + 1 } : wording.sentences[wording.sentenceOf(index)];
    $("#read-out").textContent = `${textOf(wording.slice(read))} (${clock(wording.words[index].start)})`;
  });
  root.addEventListener("focus", () => {
    if (editor.chosen || !root.matches(":focus-visible") || !transcript.nodes.length) return;
    choose(cursor());
    transcript.reveal(cursor());
  });
}
