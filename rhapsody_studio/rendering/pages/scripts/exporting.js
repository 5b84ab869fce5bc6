// The studio's Export, which renders the clips as they are on the screen.

import { $, counted, toast } from "./dom.js";
import { followTask, request, timeLeft } from "./http.js";
import { showNotice, showWarning } from "./notices.js";

export function mountExporting({ data, editor }) {
  const { api } = data.studio;
  let isExporting = false;

  const fail = (message) => showWarning("Export", message, "error");

  function drawButtons() {
    const { clip, kept } = editor;
    const isKept = kept.includes(clip);
    $("#export-all").setAttribute("aria-disabled", isExporting || !kept.length);
    $("#export-all .count").textContent = kept.length ? ` ${counted(kept.length, "clip")}` : "";
    $("#export-clip").setAttribute("aria-disabled", isExporting);
    $("#export-clip").hidden = !isKept;
  }

  function drawProgress({ id, status, stage, fraction, secondsLeft }) {
    const cancel = () => request("DELETE", `/api/tasks/${id}`).catch((error) => fail(error.message));
    const parts = [status === "waiting" ? "Export is waiting its turn" : stage, timeLeft(secondsLeft)];
    showNotice("Export", parts.filter(Boolean).join(" · "), {
      fraction: fraction ?? null,
      actions: { Cancel: cancel },
    });
  }

  /** Follow the task that `begin` resolves to, if any, and then offer the files. */
  async function run(begin) {
    if (isExporting) return;
    isExporting = true;
    drawButtons();
    try {
      const begun = await begin();
      if (!begun) return;
      const task = await followTask(begun, drawProgress);
      await editor.refresh();
      showNotice("Export", null);
      if (task.clips.includes(editor.clip?.id)) $("#files").scrollIntoView({ block: "nearest" });
      if (task.warnings.length) showWarning("Export", task.warnings.join(" "));
      if (task.status === "failed") fail(`The export failed. ${task.error}`);
      else
        toast(
          task.status === "done"
            ? `Exported ${counted(task.clips.length, "clip")} to ${editor.stored.folder}.`
            : "The export was cancelled.",
        );
    } catch (error) {
      fail(error.message);
      editor.refresh();
    } finally {
      isExporting = false;
      drawButtons();
    }
  }

  const start = (clips) =>
    run(async () => {
      if (!(await editor.settled())) throw new Error("Nothing was exported, since your edits are not saved.");
      const shapes = editor.shape === "audio" ? [] : [editor.shape];
      return request("POST", `${api}/export`, {
        revision: editor.stored.revision,
        clips: clips.map(({ id }) => id),
        shapes,
      });
    });

  $("#export-all").onclick = () => editor.kept.length && start(editor.kept);
  $("#export-clip").onclick = () => start([editor.clip]);
  editor.watch(drawButtons);
  request("GET", `${api}/tasks`).then(
    (tasks) => tasks.length && run(() => tasks.find(({ status }) => status !== "failed") ?? tasks.at(-1)),
    () => {}, // the next edit tells the user
  );
}
