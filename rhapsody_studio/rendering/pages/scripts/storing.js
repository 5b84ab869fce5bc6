// What the page says of whether its edits are safe: undo and redo, conflicts, and catching up with other tabs.

import { $ } from "./dom.js";
import { showNotice } from "./notices.js";

export function mountStoring({ data, editor, store }) {
  const { analysis } = editor.stored;
  let isReloading = false;

  function status() {
    if (editor.trouble) return "Not saved";
    if (data.studio) return editor.isStored ? "Saved" : "Saving…";
    return editor.stored.isUnsaved || !editor.isStored ? "Unsaved edits" : editor.stored.wasSaved ? "Saved" : "";
  }

  function drawTrouble() {
    const { trouble } = editor;
    if (!trouble?.conflict)
      return showNotice("Saving", trouble && `${trouble.message} Your edits wait in this tab.`, { kind: "error" });
    const actions = {
      "Show those edits": () => editor.resolve(false),
      "Keep mine instead": () => editor.resolve(true),
    };
    showNotice("Saving", "What you edited was changed in another tab too, so your last edit is not saved.", {
      kind: "warning",
      actions,
    });
  }

  $("#undo").onclick = () => editor.undo();
  $("#redo").onclick = () => editor.redo();
  store.onChange(() => editor.refresh());
  addEventListener("focus", () => editor.refresh());
  // Back and Forward may show a page from the browser's cache, as it was before some of its edits.
  addEventListener("pageshow", () => editor.refresh());
  addEventListener("beforeunload", (event) => {
    if (!editor.isStored || (editor.stored.isUnsaved && !store.isKeeping)) event.preventDefault();
  });
  editor.watch(() => {
    $("#status").textContent = status();
    $("#status").dataset.state = status();
    $("#undo").setAttribute("aria-disabled", Boolean(editor.trouble) || !editor.stored.canUndo);
    $("#redo").setAttribute("aria-disabled", Boolean(editor.trouble) || !editor.stored.canRedo);
    drawTrouble();
    // The episode was analysed again, so the page's transcript is old.
    if (editor.isStored && editor.stored.analysis !== analysis && !isReloading) {
      isReloading = true;
      location.reload();
    }
  });
}
