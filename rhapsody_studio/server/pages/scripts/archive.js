// The Archive page. The query is kept in the address, so that Back and a reload show the same hits.

import { $, clock, counted, element, icon } from "../../../rendering/pages/scripts/dom.js";
import { followTask, request, timeLeft } from "../../../rendering/pages/scripts/http.js";
import { momentPlayer, playOneAtATime } from "../../../rendering/pages/scripts/listening.js";
import { acting } from "./acting.js";

const INVITATION = "Search by meaning or by exact words. Put a phrase in quotes.";

let searches = 0;

function passageOf(lines) {
  const parts = lines.flatMap((line, at) => [
    line.speaker && line.speaker !== lines[at - 1]?.speaker && element("b", {}, `${line.speaker}: `),
    line.isMatch ? element("mark", {}, line.text) : line.text,
    " ",
  ]);
  return element("p", { className: "passage", dir: "auto" }, ...parts);
}

function hitCard(hit) {
  const [start, end] = [hit.lines[0].start, hit.lines.at(-1).end];
  const label = `${hit.title} at ${clock(start)}`;
  const makeClip = acting(async (button) => {
    button.lastChild.textContent = "Finding its ends…";
    try {
      const made = await request("POST", `/api/episodes/${hit.key}/clips`, { seconds: (hit.match.start + hit.match.end) / 2 });
      location.assign(made.url);
    } finally {
      button.lastChild.textContent = "Make a clip";
    }
  });
  const title = element("h2", { className: "grow", dir: "auto" }, element("a", { href: `/episodes/${hit.key}#t=${start}` }, hit.title));
  return element(
    "li",
    { className: "card hit" },
    element("div", { className: "row" }, title, element("span", { className: "badge" }, clock(start))),
    passageOf(hit.lines),
    element(
      "div",
      { className: "row" },
      hit.media && momentPlayer({ url: hit.media, start, length: end - start, label }),
      element("button", { className: "making", onclick: makeClip }, icon("trim"), "Make a clip"),
    ),
  );
}

function showHits(line, hits = []) {
  $("#outcome").textContent = line;
  $("#outcome").className = hits.length ? "quiet" : "empty";
  $("#hits").replaceChildren(...hits.map(hitCard));
}

const queryInAddress = () => new URLSearchParams(location.search).get("q") ?? "";

async function searchAsAddressSays() {
  const [search, query] = [++searches, queryInAddress()];
  if (!query) return showHits(INVITATION);
  showHits("Searching…");
  const hits = await request("GET", `/api/archive/search?${new URLSearchParams({ q: query })}`).catch((error) => error);
  if (search !== searches) return;
  if (hits instanceof Error) showHits(hits.message);
  else if (hits.length) showHits(`${counted(hits.length, "passage")}, best first`, hits);
  else showHits($("#indexing").hidden ? "Nothing was said about that." : "Nothing yet. The search runs again once indexing is done.");
}

function showCoverage(count) {
  $("#coverage").replaceChildren(...(count ? [`Everything said in ${counted(count, "episode")}`] : ["Episodes are searched once they have clips. ", element("a", { href: "/" }, "Add one")]));
}

function showIndexing(task) {
  const line = task.status === "waiting" ? "Indexing waits for the episode that is being analysed" : "Indexing new episodes and corrections";
  $("#indexing span").textContent = [line, timeLeft(task.secondsLeft)].filter(Boolean).join(" · ");
  $("#indexing").hidden = false;
}

function showIndexTrouble(lines) {
  $("#index-trouble").hidden = !lines.length;
  $("#index-trouble").replaceChildren(...lines.map((line) => element("p", { className: "notice warning" }, line)));
}

async function updateIndex() {
  try {
    const { episodes, task } = await request("POST", "/api/archive/update");
    if (episodes || !task) showCoverage(episodes);
    if (!task) return;
    const ended = await followTask(task, showIndexing);
    $("#indexing").hidden = true;
    showIndexTrouble([...ended.warnings, ...(ended.error ? [ended.error] : [])]);
    if (ended.status !== "done") return;
    // Hits that are being read or played are not taken away.
    if (!$("#hits li")) searchAsAddressSays();
    await updateIndex();
  } catch (error) {
    $("#indexing").hidden = true;
    showIndexTrouble([error.message]);
  }
}

function followAddress() {
  $("#query").value = queryInAddress();
  searchAsAddressSays();
}

$("#searching").onsubmit = (event) => {
  event.preventDefault();
  const query = $("#query").value.trim();
  if (query !== queryInAddress()) history.pushState(null, "", `?${new URLSearchParams({ q: query })}`);
  searchAsAddressSays();
};
addEventListener("popstate", followAddress);
playOneAtATime();
followAddress();
updateIndex();
