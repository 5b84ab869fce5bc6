// An episode's page: a report that is opened as a file, or the studio's review. They differ in where edits are stored.

import { BrowserStore } from "./browser_store.js";
import { mountChoosing } from "./choosing.js";
import { mountClipList } from "./clip_list.js";
import { shapeOfFile } from "./clips.js";
import { Commands } from "./commands.js";
import { Correcting } from "./correcting.js";
import { $, $$, copyOnClick, toast } from "./dom.js";
import { mountDownloading } from "./downloading.js";
import { Editor } from "./editor.js";
import { mountExporting } from "./exporting.js";
import { mountInspector } from "./inspector.js";
import { mountKeys } from "./keys.js";
import { playOneAtATime } from "./listening.js";
import { showWarning } from "./notices.js";
import { Player } from "./player.js";
import { mountPreview } from "./preview.js";
import { fileToPlay, loadRecording } from "./recording.js";
import { readStored, writeStored } from "./storage.js";
import { mountStoring } from "./storing.js";
import { StudioStore } from "./studio_store.js";
import { mountTimeline } from "./timeline.js";
import { TranscriptView } from "./transcript.js";
import { mountSearch, mountWordTools } from "./transcript_tools.js";

/** Start with the shape last chosen for the episode, or that of its videos, or one that suits the recording. */
function keepShape({ data, editor }) {
  const key = `rhapsody.shape.${data.studio?.api ?? data.report.episode}`;
  const made = Object.values(editor.stored.files).flat().map(shapeOfFile).find(Boolean);
  const wantsVideo = data.studio ? data.studio.media : data.report.hasPicture;
  editor.shape = readStored("localStorage", key)?.shape ?? made ?? (wantsVideo ? "9:16" : "audio");
  $("#shapes").addEventListener("click", () => writeStored("localStorage", key, { shape: editor.shape }));
}

/** A narrow window shows one of "clips", "clip", "transcript" and "notes". A wide one shows the first two always. */
function mountViews({ editor, player, transcript }) {
  function showView(view) {
    const wasHidden = !transcript.root.offsetParent;
    const middleView =
      view === "notes" || (view !== "transcript" && document.body.dataset.middle === "notes") ? "notes" : "transcript";
    Object.assign(document.body.dataset, { view, middle: middleView });
    for (const button of $$("[data-shows]")) {
      button.setAttribute("aria-pressed", button.dataset.shows === (button.closest("#views") ? view : middleView));
    }
    if (wasHidden) transcript.reveal(editor.wording.wordAt(player.time), { toTop: true });
    if (!document.activeElement.offsetParent) $(`#views [data-shows=${view}]`).focus();
  }

  for (const button of $$("[data-shows]")) button.onclick = () => showView(button.dataset.shows);
  return showView;
}

/** Follow #clip=ID or #t=SECONDS. A time at which a clip starts opens that. */
function followAddress({ editor, player, commands, transcript, showView }, address) {
  const wanted = new URLSearchParams(address.slice(1));
  const time = parseFloat(wanted.get("t"));
  const clip = editor.edits.clips.find(({ id, start }) => id === wanted.get("clip") || start === time);
  if (clip) {
    commands.open(clip);
    showView("clip");
    $(".opener[aria-current=true]").focus();
  } else if (Number.isFinite(time)) {
    player.seek(time);
    const index = editor.wording.wordAt(player.time);
    showView("transcript");
    if (transcript.nodes.length) editor.set({ chosen: { anchor: index, cursor: index } });
    transcript.reveal(index, { toTop: true });
  }
}

/** Open what the address names or, after a reload or Back, what was open. */
function keepPlace(parts) {
  const { editor, commands } = parts;
  const clip = editor.edits.clips.find(({ id }) => id === history.state?.clip) ?? editor.clip;
  if (clip) commands.open(clip);
  if (!history.state) followAddress(parts, location.hash);
  addEventListener("hashchange", () => followAddress(parts, location.hash));
  editor.watch(() => {
    if (!history.state || history.state.clip !== editor.clip?.id) history.replaceState({ clip: editor.clip?.id }, "");
  });
}

function start(data) {
  const store = data.studio ? new StudioStore(data.studio) : new BrowserStore(data.selection, data.report);
  const editor = new Editor(data, store, toast);
  const player = new Player(data.selection.duration, (clip) => fileToPlay(parts, clip));
  const parts = { data, store, editor, player, commands: new Commands(data, editor, player) };
  keepShape(parts);
  editor.watch(() => player.follow(editor.clip));
  parts.transcript = new TranscriptView(parts);
  parts.correcting = new Correcting(parts);
  parts.showView = mountViews(parts);
  parts.commands.onOpen = (clip) => parts.transcript.reveal(editor.wording.rangeOf(clip).first, { toTop: true });

  data.studio?.warnings.forEach((warning) => showWarning(warning, warning));
  playOneAtATime();
  loadRecording(parts);
  const views = [
    mountClipList,
    mountInspector,
    mountPreview,
    mountTimeline,
    mountChoosing,
    mountSearch,
    mountWordTools,
  ];
  for (const mount of [...views, mountStoring, mountKeys, data.studio ? mountExporting : mountDownloading])
    mount(parts);
  for (const button of $$("[data-copies]")) copyOnClick(button, () => data.texts[button.dataset.copies]);
  for (const link of $$("a[href^='#t=']")) {
    link.onclick = (event) => {
      event.preventDefault();
      player.seek(Number(link.hash.slice("#t=".length)));
    };
  }

  keepPlace(parts);
}

start(JSON.parse($("#data").textContent));
