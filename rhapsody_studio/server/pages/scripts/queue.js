// The queue on the Episodes page. Its rows are changed in place, so that the keyboard's focus stays where it is.

import { $, element } from "../../../rendering/pages/scripts/dom.js";
import { request, timeLeft } from "../../../rendering/pages/scripts/http.js";
import { acting } from "./acting.js";

const BUSY_POLL_MS = 700;
const IDLE_POLL_MS = 4000;
const OTHER_KINDS = { export: "Export: ", playable: "Playable copy: ", framing: "Previews: " };

const taskRows = new Map();
let lastStatuses = null;
let nextPoll;
let polls = 0;
let onQueueChange = () => {};

const isOpen = (task) => task.status === "waiting" || task.status === "running";

/** Make a row with a title, a line under it, a bar, and buttons. */
export function workRow(title, ...buttons) {
  const text = element(
    "div",
    { className: "grow" },
    element("h3", { dir: "auto" }, title),
    element("p", { className: "quiet" }),
    element("progress", { "aria-label": `Progress of ${title}` }),
    element("div", { className: "stack" }),
  );
  return element("li", {}, text, element("div", { className: "row" }, ...buttons));
}

/** Show how far a row's work has got. A `fraction` of null is unknown. */
export function showWork(row, line, fraction) {
  $("p", row).textContent = line;
  if (fraction === null) $("progress", row).removeAttribute("value");
  else $("progress", row).value = fraction;
}

/** Take a row away, and pass the focus on if it has it. */
export function removeRow(row) {
  if (row.contains(document.activeElement)) {
    const neighbour = row.nextElementSibling ?? row.previousElementSibling;
    (neighbour?.querySelector("button:not([hidden])") ?? $("#ready")).focus();
  }
  row.remove();
  showQueueIfAny();
}

export function showQueueIfAny() {
  $("#queue-section").hidden = !$("#queue-section li");
}

function lineOf(task) {
  const left = timeLeft(task.secondsLeft);
  const percent = task.fraction === null ? "" : ` ${Math.floor(100 * task.fraction)}%`;
  if (task.status === "running") return [task.stage + percent, left].filter(Boolean).join(" · ");
  if (task.status === "waiting") return left ? `Waiting · takes ${left.replace(" left", "")}` : "Waiting";
  return { done: "Done", failed: "Failed", cancelled: "Cancelled" }[task.status];
}

function newTaskRow(task) {
  const send = (method, ending = "") => acting(() => request(method, `/api/tasks/${task.id}${ending}`).then(pollQueue));
  return workRow(
    (OTHER_KINDS[task.kind] ?? "") + task.title,
    element("button", { className: "small retry", onclick: send("POST", "/retry"), "aria-label": `Try ${task.title} again` }, "Try again"),
    element("button", { className: "small plain end", onclick: send("DELETE") }),
  );
}

function showTask(row, task) {
  showWork(row, lineOf(task), task.fraction);
  $("progress", row).hidden = task.status !== "running";
  $(".retry", row).hidden = isOpen(task) || task.status === "done";
  $(".end", row).textContent = isOpen(task) ? "Cancel" : "Dismiss";
  $(".end", row).setAttribute("aria-label", `${$(".end", row).textContent} ${task.title}`);
  const notices = [...task.warnings.map((line) => ["warning", line]), ...(task.error ? [["error", task.error]] : [])];
  if ($(".stack", row).childElementCount !== notices.length) {
    $(".stack", row).replaceChildren(...notices.map(([kind, line]) => element("p", { className: `notice ${kind}`, role: "alert", dir: "auto" }, line)));
  }
}

function showQueue(tasks) {
  const shown = tasks.filter((task) => task.status !== "done" || task.warnings.length);
  for (const [id, row] of taskRows) {
    if (!shown.some((task) => task.id === id)) {
      taskRows.delete(id);
      removeRow(row);
    }
  }
  for (const task of shown) {
    if (!taskRows.has(task.id)) taskRows.set(task.id, $("#queue").appendChild(newTaskRow(task)));
    showTask(taskRows.get(task.id), task);
  }
  const episodes = tasks.filter((task) => task.kind === "episode" && isOpen(task));
  const seconds = episodes.reduce((sum, task) => sum + (task.secondsLeft ?? 0), 0);
  $("#queue-left").textContent = episodes.length > 1 && seconds ? `${episodes.length} episodes · ${timeLeft(seconds)}` : "";
  showQueueIfAny();
}

/** Ask for the queue now, and go on asking. */
export async function pollQueue() {
  const poll = ++polls;
  clearTimeout(nextPoll);
  const answer = await request("GET", "/api/tasks").catch((error) => error);
  if (poll !== polls) return;
  const hasFailed = answer instanceof Error;
  $("#trouble").hidden = !hasFailed;
  if (hasFailed) {
    $("#trouble").textContent = answer.message;
  } else {
    showQueue(answer);
    const statuses = new Map(answer.map((task) => [task.id, task.status]));
    const changed = answer.filter((task) => lastStatuses?.get(task.id) !== task.status);
    if (changed.length || lastStatuses?.size !== statuses.size) onQueueChange(lastStatuses ? changed : []);
    lastStatuses = statuses;
  }
  nextPoll = setTimeout(pollQueue, !hasFailed && answer.some(isOpen) ? BUSY_POLL_MS : IDLE_POLL_MS);
}

/** Start showing the queue. `onChange` is called at first, and then with the tasks whose status has changed. */
export function watchQueue(onChange) {
  onQueueChange = onChange;
  pollQueue();
}
