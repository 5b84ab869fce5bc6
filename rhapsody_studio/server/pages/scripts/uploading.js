// Sending files to the studio. They go one by one into a batch, which another request then puts to use.

import { RequestError, request } from "../../../rendering/pages/scripts/http.js";

/** Send one file. XMLHttpRequest, unlike fetch, tells how much of it has gone. */
function sendFile(batch, file, onSent, signal) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const sending = new XMLHttpRequest();
    sending.open("PUT", `/api/uploads/${batch}?${new URLSearchParams({ name: file.name })}`);
    sending.responseType = "json";
    sending.upload.onprogress = (event) => onSent(event.loaded);
    sending.onload = () => (sending.status === 200 ? resolve() : reject(new RequestError(sending.response?.error ?? `${file.name} was refused.`)));
    sending.onerror = () => reject(new RequestError(`${file.name} could not be sent. It may be a folder, or the studio has stopped.`));
    sending.onabort = () => reject(signal.reason);
    signal?.addEventListener("abort", () => sending.abort());
    sending.send(file);
  });
}

/** Throw a RequestError if the studio would refuse a file, without sending any of it. */
export const checkFile = (file) => request("GET", `/api/uploads/check?${new URLSearchParams({ name: file.name, size: file.size })}`);

/** Send files as a new batch, and return its id. `onProgress` gets the share that has gone. */
export async function sendBatch(files, { onProgress = () => {}, signal } = {}) {
  const batch = crypto.randomUUID();
  const total = files.reduce((sum, file) => sum + file.size, 0) || 1;
  let done = 0;
  try {
    for (const file of files) {
      await sendFile(batch, file, (sent) => onProgress((done + sent) / total), signal);
      done += file.size;
    }
  } catch (error) {
    await request("DELETE", `/api/uploads/${batch}`).catch(() => {}); // the next start clears it too
    throw error;
  }
  return batch;
}
