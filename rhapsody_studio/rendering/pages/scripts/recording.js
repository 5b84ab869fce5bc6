// Getting the recording to play, and saying so where it will not.

import { shapeOfFile } from "./clips.js";
import { followTask, request } from "./http.js";
import { showNotice, showWarning } from "./notices.js";

/** Return the address of a clip's own file, where that is better to play than the recording. */
export function fileToPlay({ data, editor, player }, clip) {
  // The studio draws the clip from the recording, but a report can only sketch it.
  if (data.studio && player.hasRecording) return undefined;
  const files = editor.filesOf(clip);
  const video = files.find((file) => shapeOfFile(file) === editor.shape);
  const needsPicture = player.hasRecording && data.report?.hasPicture && editor.shape !== "audio";
  const sound = needsPicture ? undefined : files.find(({ name }) => name.endsWith(".mp3"));
  return [video, sound].find((file) => file && !player.unplayable.has(file.url))?.url;
}

export function loadRecording({ data, editor, player }) {
  const { media, needsCopy } = data.studio ?? data.report;
  const warn = (text) => showWarning("Recording", text);
  let isCopying = false;

  /** Have the studio make a copy that browsers play and seek exactly, and change to it. */
  async function useCopy() {
    isCopying = true;
    const ask = () => request("POST", `${data.studio.api}/playable`, {});
    const drawProgress = ({ fraction }) =>
      player.hasRecording || showNotice("Recording", "Making a copy that this browser can play", { fraction });
    try {
      let answer = await ask();
      if (!answer.url) {
        const task = await followTask(answer, drawProgress);
        if (task.status !== "done") throw new Error(task.error ?? "The copy that this browser can play was cancelled.");
        answer = await ask();
      }
      showNotice("Recording", null);
      player.load(answer.url);
    } catch (error) {
      if (!player.hasRecording) warn(error.message);
    }
  }

  player.recording.addEventListener("error", () => {
    editor.set({}); // a clip's own file can take over
    if (data.studio && !isCopying) useCopy();
    else if (!data.studio || !needsCopy)
      warn(`This browser cannot play ${data.selection.source}, or it has moved. Clips that were cut still play.`);
  });
  player.cut.addEventListener("error", () => editor.set({}));
  if (media) player.load(media);
  else if (data.selection.media_sha256) warn(data.studio.mediaNote);
  if (media && needsCopy) useCopy();
}
