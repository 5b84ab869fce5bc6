// The whole episode: the predicted curve, the true one where there is one, and the clips on them.

import { $, clock, element } from "./dom.js";
import { showPlaying } from "./listening.js";

export const SKIPPED_NAMES = {
  advert: "Advert",
  intro: "Intro",
  outro: "Outro",
  teaser: "Cold open",
  loop: "Recognizer’s loop",
};
const SEEK_KEYS = {
  ArrowLeft: -5,
  ArrowDown: -5,
  ArrowRight: 5,
  ArrowUp: 5,
  PageDown: -60,
  PageUp: 60,
  Home: -Infinity,
  End: Infinity,
};

function scaled(values) {
  const low = Math.min(...values);
  const spread = Math.max(...values) - low || 1;
  return values.map((value) => (value - low) / spread);
}

/** Return a function from a time to its predicted replay: 0 at the episode's lowest, and 1 at its highest. */
export function replayShare({ scores, duration }) {
  const shares = scaled(scores);
  return (time) => shares[Math.min(Math.floor((time / duration) * shares.length), shares.length - 1)];
}

function curvePath(values) {
  const heights = scaled(values).map((share) => 94 - 72 * share);
  return `M0,${heights[0]} ${heights.map((y, at) => `L${at + 0.5},${y}`).join(" ")} H100`;
}

export function mountTimeline({ data, editor, player, transcript }) {
  const { duration, scores, graph, skipped } = data.selection;
  const curve = $("#curve");
  const percent = (time) => `${(100 * time) / duration}%`;

  function band({ start, end }, properties, ...children) {
    const made = element("span", properties, ...children);
    Object.assign(made.style, { left: percent(start), width: percent(end - start) });
    return made;
  }

  function seek(time) {
    player.seek(time);
    editor.set({ chosen: null });
    transcript.reveal(editor.wording.wordAt(player.time));
  }

  function seekToPointer({ clientX }) {
    const { left, width } = curve.getBoundingClientRect();
    seek(((clientX - left) / width) * duration);
  }

  $("#skipped").append(...skipped.map((part) => band(part, { title: SKIPPED_NAMES[part.kind] })));
  $("#predicted").setAttribute("d", curvePath(scores));
  $("#area").setAttribute("d", `${curvePath(scores)} V100 H0 Z`);
  if (graph) $("#replayed").setAttribute("d", curvePath(graph));

  curve.onpointerdown = (event) => {
    if (event.button) return;
    curve.setPointerCapture(event.pointerId);
    seekToPointer(event);
  };
  curve.onpointermove = (event) => curve.hasPointerCapture(event.pointerId) && seekToPointer(event);
  curve.onkeydown = (event) => {
    if (!SEEK_KEYS[event.key] || event.altKey || event.metaKey) return;
    event.preventDefault();
    seek(player.time + SEEK_KEYS[event.key]);
  };
  $("#play").onclick = () => player.toggle(player.isPlaying ? player.clip : null);

  editor.watch(() => {
    const { kept, clip } = editor;
    const shown = clip && !kept.includes(clip) ? [...kept, clip] : kept;
    $("#bands").replaceChildren(
      ...shown.map((each) => band(each, { className: each === clip ? "open" : "" }, kept.indexOf(each) + 1 || "")),
    );
  });
  player.watch(() => {
    showPlaying($("#play"), player.isPlaying, "the episode");
    $("#play").disabled = !player.hasRecording && !player.isPlaying;
    $("#clock").textContent = `${clock(player.time)} / ${clock(duration)}`;
    $("#playhead").style.left = percent(player.time);
    curve.setAttribute("aria-valuenow", Math.round(player.time));
    curve.setAttribute("aria-valuetext", clock(player.time));
  });
}
