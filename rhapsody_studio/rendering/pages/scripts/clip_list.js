// The lists of clips: those that are kept, those on a topic, the runners-up and the dropped.

import { excerptOf, lengthOf, shapeOfFile, titleOf } from "./clips.js";
import { $, clock, toast } from "./dom.js";
import { request } from "./http.js";

/** Return a handler that ignores the second click of two, since by then another clip may lie under the pointer. */
export const singleClick = (run) => (event) => event.detail > 1 || run();

export function mountClipList({ data, editor, commands, showView }) {
  const cards = new Map();

  function cardFor(id) {
    const card = $("#card").content.firstElementChild.cloneNode(true);
    $(".opener", card).onclick = () => {
      commands.open(card.clip);
      showView("clip");
    };
    $(".keep", card).onclick = singleClick(() => {
      commands.update(card.clip, { dropped: false });
      commands.open(card.clip);
      $(".opener", card).focus();
    });
    return cards.set(id, card).get(id);
  }

  function drawCard(clip, rank, openId) {
    const card = Object.assign(cards.get(clip.id) ?? cardFor(clip.id), { clip });
    const score = typeof clip.score === "number" ? ` · score ${clip.score.toFixed(2)}` : "";
    const texts = {
      ".rank": rank || "",
      ".card-title": titleOf(clip),
      ".facts": `${clock(clip.start)} · ${Math.round(lengthOf(clip))} s${score}`,
      ".excerpt": excerptOf(clip),
      ".keep": clip.dropped ? "Restore" : "Add",
    };
    for (const [selector, text] of Object.entries(texts))
      if ($(selector, card).textContent !== String(text)) $(selector, card).textContent = text;
    $(".opener", card).setAttribute("aria-current", clip.id === openId);
    $(".keep", card).setAttribute("aria-label", `${texts[".keep"]}: ${titleOf(clip)}`);
    $(".keep", card).hidden = Boolean(rank);
    $(".is-posted", card).hidden = !clip.posted;
    $(".is-exported", card).hidden =
      clip.posted || !editor.filesOf(clip).some((file) => shapeOfFile(file) === editor.shape);
    return card;
  }

  function drawList(list, clips, isRanked) {
    const openId = editor.clip?.id;
    const wanted = clips.map((clip, at) => drawCard(clip, isRanked && at + 1, openId));
    // Cards that stay are not moved, or they would lose the keyboard's focus.
    for (const card of [...list.children]) if (!wanted.includes(card)) card.remove();
    wanted.forEach((card, at) => list.children[at] === card || list.insertBefore(card, list.children[at] ?? null));
    if (!isRanked) list.parentNode.hidden = !clips.length;
  }

  async function findTopic(event) {
    event.preventDefault();
    const topic = $("#topic").value.trim();
    if (!topic) return editor.set({ found: null });
    $("#topic-progress").hidden = false;
    try {
      const { clips } = await request("POST", `${data.studio.api}/topic`, { topic });
      if (topic !== $("#topic").value.trim()) return;
      editor.set({ found: { topic, clips } });
      if (!editor.onTopic.length)
        toast(clips.length ? `All that is about “${topic}” is among your clips.` : `Nothing here is about “${topic}”.`);
    } catch (error) {
      toast(error.message, { error: true });
    } finally {
      $("#topic-progress").hidden = true;
    }
  }

  $("#add").onclick = singleClick(() => commands.addClip());
  if (data.studio) {
    $("#topic-form").onsubmit = findTopic;
    $("#topic").oninput = ({ target }) => target.value || editor.set({ found: null });
  }
  editor.watch(() => {
    drawList($("#clips"), editor.kept, true);
    drawList($("#on-topic"), editor.onTopic);
    drawList($("#runners-up"), editor.runnersUp);
    drawList(
      $("#dropped"),
      editor.edits.clips.filter((clip) => clip.dropped),
    );
    $("#no-clips").hidden = editor.kept.length > 0;
    $("#topic-name").textContent = editor.found?.topic ?? "";
  });
}
