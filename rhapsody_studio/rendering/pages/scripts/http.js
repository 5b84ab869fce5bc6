// Asking the studio.

const POLL_MS = 500;

/** A request that failed. Its message is a line for the user, and its `status` is 0 if nothing answered. */
export class RequestError extends Error {
  constructor(message, status = 0, answer = {}) {
    super(message);
    Object.assign(this, { status, answer });
  }
}

/** Send `body`, if any, as JSON, and return the answer's JSON. Throws a RequestError. */
export async function request(method, url, body) {
  const sent =
    body === undefined ? {} : { headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(url, { method, ...sent }).catch(() => {
    throw new RequestError("The studio is not running. Start it again with rhapsody serve.");
  });
  const answer = await response.json().catch(() => ({}));
  if (response.ok) return answer;
  throw new RequestError(answer.error ?? `The studio answered with error ${response.status}.`, response.status, answer);
}

/** Follow one of the studio's tasks, calling `onProgress` with each state of it, and return its last. */
export async function followTask(task, onProgress) {
  while (task.status === "waiting" || task.status === "running") {
    onProgress(task);
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    task = await request("GET", `/api/tasks/${task.id}`);
  }
  return task;
}

/** Return "about 3 min left", or "" where that is not known. */
export function timeLeft(seconds) {
  if (seconds === null || seconds === undefined) return "";
  return seconds < 55
    ? `about ${Math.max(5, 5 * Math.round(seconds / 5))} s left`
    : `about ${Math.round(seconds / 60)} min left`;
}
