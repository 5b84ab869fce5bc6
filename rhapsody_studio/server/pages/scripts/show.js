// The Show page. Nothing is written until Save, so a style can be tried in the preview first.

import { $, $$, element, icon, toast } from "../../../rendering/pages/scripts/dom.js";
import { request } from "../../../rendering/pages/scripts/http.js";
import { acting } from "./acting.js";
import { checkFile, sendBatch } from "./uploading.js";

const PREVIEW_DELAY_MS = 200;
const COLUMNS = {
  speakers: [["Label", "A label, such as HOST"], ["Name", "Their name"]],
  glossary: [["Term", "The right spelling"], ["Misheard as", "Misheard as"]],
};

let saved = JSON.parse($("#data").textContent).state;
let style;
let savedForm;
let previewTimer;
let previewed = "";
let isPreviewing = false;
const whichFile = `?${new URLSearchParams({ file: saved.file })}`;

function addPair(table, first = "", second = "") {
  const inputs = COLUMNS[table].map(([label, placeholder], at) => element("input", { value: [first, second][at], placeholder, dir: "auto", "aria-label": label }));
  const remove = () => {
    $(`#${table} .add`).focus();
    row.remove();
    changed();
  };
  const row = element("li", {}, ...inputs, element("button", { type: "button", className: "plain square", "aria-label": "Remove", onclick: remove }, icon("trash")));
  $(`#${table} ul`).append(row);
  return inputs[0];
}

/** Return a table's rows that are not empty, as pairs of inputs. */
const filledPairs = (table) => $$(`#${table} li`).map((row) => $$("input", row)).filter((inputs) => inputs.some((input) => input.value.trim()));
const textPairs = (table) => filledPairs(table).map((inputs) => inputs.map((input) => input.value.trim()));
const formState = () => JSON.stringify([style, $("#hosts").value, textPairs("speakers"), textPairs("glossary")]);
const isUnsaved = () => formState() !== savedForm;

/** Split text at its commas. An entry that was written by hand may hold one, so an unchanged list stays as it is. */
function listOf(text, before) {
  return before.join(", ") === text ? before : text.split(",").map((entry) => entry.trim()).filter(Boolean);
}

function formValues() {
  const { hosts, glossary } = saved.values;
  const entryOf = ([term, heard]) => [term, listOf(heard, Object.hasOwn(glossary, term) ? glossary[term] : [])];
  return {
    hosts: listOf($("#hosts").value, hosts),
    speakers: Object.fromEntries(textPairs("speakers")),
    glossary: Object.fromEntries(textPairs("glossary").map(entryOf)),
    style,
  };
}

/** Have the browser point out a half-filled row, or a second row for one label or term. */
function markMistakes() {
  for (const table of Object.keys(COLUMNS)) {
    for (const input of $$(`#${table} li input`)) input.setCustomValidity("");
    const seen = new Set();
    for (const [first, second] of filledPairs(table)) {
      const key = first.value.trim();
      first.setCustomValidity(!key ? "Fill this in, or remove the row." : seen.has(key) ? "Another row has this already." : "");
      if (table === "speakers" && !second.value.trim()) second.setCustomValidity("Give a name, or remove the row.");
      seen.add(key);
    }
  }
}

async function fetchPreview(body) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body };
  const response = await fetch(`/api/show/preview${whichFile}`, options).catch(() => null);
  if (response?.ok) return response.blob();
  throw new Error((await response?.json().catch(() => null))?.error ?? "The studio did not answer, so there is no preview.");
}

/** Show the style as it is now. One frame is asked for at a time, and then the latest style if that is another. */
async function showPreview() {
  const body = JSON.stringify({ values: { ...saved.values, style }, shape: $("#shapes [aria-pressed=true]").textContent });
  if (isPreviewing || body === previewed) return;
  [isPreviewing, previewed] = [true, body];
  $(".frame").setAttribute("aria-busy", "true");
  const frame = await fetchPreview(body).catch((error) => error);
  const hasFailed = frame instanceof Error;
  URL.revokeObjectURL($("#preview").src);
  if (hasFailed) $("#preview-trouble").textContent = frame.message;
  else $("#preview").src = URL.createObjectURL(frame);
  $("#preview").hidden = hasFailed;
  $("#preview-trouble").hidden = !hasFailed;
  $(".frame").setAttribute("aria-busy", "false");
  isPreviewing = false;
  showPreview();
}

function changed() {
  for (const row of $$("[data-artwork]")) {
    $(".name", row).textContent = style[row.dataset.artwork] ?? row.dataset.otherwise;
    $(".remove", row).hidden = !style[row.dataset.artwork];
  }
  markMistakes();
  $("#saving").classList.toggle("unsaved", isUnsaved());
  $("#saved").textContent = isUnsaved() ? "Not saved yet" : "Everything is saved";
  $("#discard").hidden = !isUnsaved();
  clearTimeout(previewTimer);
  previewTimer = setTimeout(showPreview, PREVIEW_DELAY_MS);
}

function showSaved(state) {
  saved = state;
  style = { ...saved.values.style };
  for (const input of $$("[data-style]")) input[input.type === "checkbox" ? "checked" : "value"] = style[input.dataset.style];
  $("#hosts").value = saved.values.hosts.join(", ");
  for (const list of $$(".pairs")) list.replaceChildren();
  for (const [label, name] of Object.entries(saved.values.speakers)) addPair("speakers", label, name);
  for (const [term, heard] of Object.entries(saved.values.glossary)) addPair("glossary", term, heard.join(", "));
  savedForm = formState();
  changed();
}

const readSaved = () => request("GET", `/api/show${whichFile}`);

for (const table of Object.keys(COLUMNS)) $(`#${table} .add`).onclick = () => addPair(table).focus();
for (const row of $$("[data-artwork]")) {
  const input = $("input", row);
  const use = (name) => {
    style[row.dataset.artwork] = name;
    changed();
    $(".choose", row).focus();
  };
  $(".choose", row).onclick = () => input.click();
  $(".remove", row).onclick = () => use(null);
  input.onchange = acting(async () => {
    const [file] = input.files;
    input.value = "";
    await checkFile(file);
    use((await request("POST", `/api/show/artwork/${await sendBatch([file])}${whichFile}`)).name);
  });
}
for (const button of $$("#shapes button")) {
  button.onclick = () => {
    for (const other of $$("#shapes button")) other.setAttribute("aria-pressed", other === button);
    showPreview();
  };
}
$("#settings").oninput = ({ target }) => {
  if (target.dataset.style) style[target.dataset.style] = target.type === "checkbox" ? target.checked : target.value;
  changed();
};
$("#settings").onsubmit = acting(async () => {
  const sent = formState();
  saved = await request("PUT", `/api/show${whichFile}`, { revision: saved.revision, values: formValues() });
  savedForm = sent;
  changed();
  toast(`Saved in ${saved.file}.`);
});
$("#discard").onclick = acting(async () => {
  showSaved(await readSaved());
  $("#save").focus();
});

/** Take up what a review page or a text editor has written meanwhile, unless that would lose changes here. */
async function catchUp() {
  const state = await readSaved().catch(() => saved);
  if (state.revision !== saved.revision && !isUnsaved()) showSaved(state);
}
addEventListener("focus", catchUp);
addEventListener("pageshow", (event) => event.persisted && catchUp());
addEventListener("beforeunload", (event) => isUnsaved() && event.preventDefault());
showSaved(saved);
