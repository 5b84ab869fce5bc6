// A report's Save: the selection as a file, and the command that renders it.

import { shapeOfFile } from "./clips.js";
import { $, $$, copyOnClick, element } from "./dom.js";
import { showNotice } from "./notices.js";

/** Return the local date and time as 20260131-235959. */
function timeStamp() {
  const local = new Date(Date.now() - new Date().getTimezoneOffset() * 60_000);
  return local.toISOString().slice(0, 19).replace(/[-:]/g, "").replace("T", "-");
}

export function mountDownloading({ data, editor, store }) {
  const ticks = $$("#saved input");
  const madeShapes = data.report.files.flat().map(shapeOfFile);
  const names = [];

  /** No two downloads get one name, since the browser would rename the second and not tell the page. */
  function freshName() {
    const stem = `${data.report.stem}.${timeStamp()}`;
    const taken = names.filter((name) => name.startsWith(stem)).length;
    names.push(`${stem}${taken ? `-${taken + 1}` : ""}.selection.json`);
    return names.at(-1);
  }

  function drawCommand() {
    const options = ticks.filter((tick) => tick.checked).map((tick) => ` --video ${tick.value}`);
    $("#command").textContent = `rhapsody render ${names.at(-1)}${options.join("")}`;
  }

  async function save() {
    await editor.refresh();
    if (!editor.isStored) return;
    const { clips } = editor.edits;
    const records = (some) => some.map(({ id, dropped, ...record }) => record);
    const selection = {
      ...data.selection,
      clips: records(editor.kept),
      dropped: records(clips.filter((clip) => clip.dropped)),
      runners_up: records(editor.runnersUp),
      unposted: store.noteDownload(clips),
      words: editor.wording.words,
    };
    const file = new Blob([JSON.stringify(selection)], { type: "application/json" });
    element("a", { href: URL.createObjectURL(file), download: freshName() }).click();
    await editor.refresh();
    for (const tick of ticks) tick.checked = tick.value === editor.shape || madeShapes.includes(tick.value);
    drawCommand();
    $("#saved").showModal();
  }

  function offerLaterDraft() {
    const draft = store.laterDraft;
    if (!draft) return;
    const close = () => showNotice("Later edits", null);
    const use = () => close(editor.commit(draft.edits));
    const when = new Date(draft.editedAt).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    showNotice("Later edits", `You last edited this episode in another report, on ${when}.`, {
      kind: "warning",
      actions: { "Use those edits": use, Dismiss: close },
    });
  }

  $("#save").onclick = (event) => event.detail > 1 || save();
  for (const tick of ticks) tick.onchange = drawCommand;
  copyOnClick($("#copy-command"), () => $("#command").textContent);
  offerLaterDraft();
}
