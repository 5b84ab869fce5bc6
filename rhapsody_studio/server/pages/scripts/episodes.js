// The Episodes page: adding episodes, and the lists of those with clips and those without.

import { $, $$, clock, element, icon, toast } from "../../../rendering/pages/scripts/dom.js";
import { request } from "../../../rendering/pages/scripts/http.js";
import { acting } from "./acting.js";
import { pollQueue, removeRow, showQueueIfAny, showWork, watchQueue, workRow } from "./queue.js";
import { checkFile, sendBatch } from "./uploading.js";

const FILTER_FROM = 8;
const SVG = "http://www.w3.org/2000/svg";

const shownLists = new Map();
let unanalysed = [];

/** Fill a list anew only if its entries have changed, and put the focus back on the same control. */
function fillList(list, entries, rowOf) {
  if (shownLists.get(list) === JSON.stringify(entries)) return;
  shownLists.set(list, JSON.stringify(entries));
  const focused = list.contains(document.activeElement) && document.activeElement.id;
  list.replaceChildren(...entries.map(rowOf));
  if (focused) (document.getElementById(focused) ?? $("button", list) ?? $("#ready")).focus();
}

function sparkline(scores) {
  const [drawing, path] = ["svg", "path"].map((tag) => document.createElementNS(SVG, tag));
  const [low, high] = [Math.min(...scores), Math.max(...scores)];
  const points = scores.map((score, at) => `${at},${(90 - (78 * (score - low)) / (high - low || 1)).toFixed(1)}`);
  const attributes = { class: "sparkline", viewBox: "0 0 99 100", preserveAspectRatio: "none", "aria-hidden": "true" };
  for (const [name, value] of Object.entries(attributes)) drawing.setAttribute(name, value);
  path.setAttribute("d", `M-2,105 ${points.join(" ")} 101,105`);
  drawing.append(path);
  return drawing;
}

function episodeRow(episode) {
  const date = new Date(1000 * episode.analysedAt).toLocaleDateString("en-GB", { dateStyle: "medium" });
  const again = acting(async () => {
    await request("POST", `/api/episodes/${episode.key}/analyse`);
    toast("It is in the queue. Your edits stay, and new clips join the runners-up.");
    await pollQueue();
  });
  const text = element(
    "div",
    { className: "grow" },
    element("h3", { dir: "auto" }, element("a", { id: `open-${episode.key}`, href: `/episodes/${episode.key}` }, episode.title)),
    episode.bestClip && element("p", { className: "best", dir: "auto" }, episode.bestClip),
    element("p", { className: "quiet" }, `${clock(episode.duration)} · ${date} · ${episode.folder}`),
  );
  const label = `Analyse ${episode.title} again`;
  const button = element("button", { id: `again-${episode.key}`, className: "small plain", onclick: again, "aria-label": label }, "Analyse again");
  // The whole row is the title's link, so this only shows the way.
  const review = element("span", { className: "button small review", "aria-hidden": "true" }, "Review", icon("forward"));
  return element("li", {}, sparkline(episode.scores), text, button, review);
}

function filterEpisodes() {
  const wanted = $("#filter").value.trim().toLowerCase();
  const rows = $$("#episodes li");
  for (const row of rows) row.hidden = !$("h3", row).textContent.toLowerCase().includes(wanted);
  const isAnyShown = rows.some((row) => !row.hidden);
  $("#filter").hidden = rows.length < FILTER_FROM && !wanted;
  $("#episodes-card").hidden = !isAnyShown;
  $("#no-episodes").hidden = isAnyShown;
  $("#no-episodes").textContent = rows.length ? "No title has those words." : "Add an episode, and it appears here with its clips.";
}

function showEpisodes(episodes) {
  fillList($("#episodes"), episodes, episodeRow);
  $("#adding").classList.toggle("compact", episodes.length > 0);
  filterEpisodes();
}

async function queueFiles(entries) {
  try {
    for (const { file } of entries) await request("POST", "/api/files", { file });
  } finally {
    await pollQueue();
  }
}

function foundRow(entry) {
  const holds = entry.hasRecording ? (entry.hasTranscript ? "Recording and transcript" : "Recording") : "Transcript";
  const text = element("div", { className: "grow" }, element("h3", { dir: "auto" }, entry.file), element("p", { className: "quiet" }, holds));
  const properties = { id: `add-${entry.file}`, className: "small", "aria-label": `Find clips in ${entry.file}` };
  return element("li", {}, text, element("button", { ...properties, onclick: acting(() => queueFiles([entry])) }, "Find clips"));
}

async function refreshLists() {
  try {
    showEpisodes(await request("GET", "/api/episodes"));
    unanalysed = await request("GET", "/api/files");
  } catch (error) {
    if (error.status === 400) toast(error.message, { error: true }); // the queue says if the studio has stopped
    return;
  }
  fillList($("#found"), unanalysed, foundRow);
  $("#found-section").hidden = !unanalysed.length;
  $("#add-all").hidden = unanalysed.length < 2;
}

/** Upload the files that the studio takes, and say why it refuses any other. */
async function addFiles(chosen) {
  const refusals = await Promise.all(chosen.map((file) => checkFile(file).then(() => "", (error) => error.message)));
  if (refusals.some(Boolean)) toast([...new Set(refusals)].join(" ").trim(), { error: true });
  const files = chosen.filter((_, at) => !refusals[at]);
  if (!files.length) return;
  const stopping = new AbortController();
  const title = files.length > 2 ? `${files.length} files` : files.map((file) => file.name).join(" and ");
  const row = workRow(title, element("button", { className: "small plain", onclick: () => stopping.abort() }, "Cancel"));
  const onProgress = (fraction) => showWork(row, `Copying into the folder ${Math.floor(100 * fraction)}%`, fraction);
  onProgress(0);
  $("#uploads").append(row);
  showQueueIfAny();
  try {
    const { unused } = await request("POST", `/api/uploads/${await sendBatch(files, { onProgress, signal: stopping.signal })}`);
    if (unused.length) toast(`Left out: ${unused.join(", ")}. An episode takes one recording and its transcripts.`, { error: true });
    await pollQueue();
  } catch (error) {
    if (!stopping.signal.aborted) toast(error.message, { error: true });
  }
  removeRow(row);
}

$("#choose").onclick = () => $("#files").click();
$("#files").onchange = () => {
  addFiles([...$("#files").files]);
  $("#files").value = "";
};
$("#link").onsubmit = acting(async () => {
  await request("POST", "/api/links", { url: $("#url").value, latest: $("#latest").valueAsNumber });
  $("#url").value = "";
  await pollQueue();
});
$("#add-all").onclick = acting(() => queueFiles(unanalysed));
$("#filter").oninput = filterEpisodes;

const holdsFiles = (event) => event.dataTransfer.types.includes("Files");
addEventListener("dragover", (event) => {
  if (!holdsFiles(event)) return;
  event.preventDefault();
  document.body.classList.add("dragging");
});
addEventListener("dragleave", (event) => event.relatedTarget || document.body.classList.remove("dragging"));
addEventListener("drop", (event) => {
  if (!holdsFiles(event)) return;
  event.preventDefault();
  document.body.classList.remove("dragging");
  addFiles([...event.dataTransfer.files]);
});
addEventListener("beforeunload", (event) => $("#uploads li") && event.preventDefault());
addEventListener("focus", refreshLists);
addEventListener("pageshow", (event) => event.persisted && refreshLists());

showEpisodes(JSON.parse($("#data").textContent).episodes);
watchQueue((changed) => {
  refreshLists();
  const ready = changed.findLast((task) => task.kind === "episode" && task.status === "done");
  // An error that has not been read yet matters more.
  if (ready && !$(".toast.error")) toast(`${ready.title} is ready.`, { action: { label: "Review", run: () => location.assign(`/episodes/${ready.episode}`) } });
});
