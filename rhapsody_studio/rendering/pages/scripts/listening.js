// One sound at a time, and a small player for a list of moments.

import { clock, element, icon, toast } from "./dom.js";

/** Have whatever starts to play in the page pause all else. */
export function playOneAtATime() {
  const pauseOthers = ({ target }) => {
    for (const other of document.querySelectorAll("audio, video")) if (other !== target) other.pause();
  };
  document.addEventListener("play", pauseOthers, true);
}

/** Have a button say that it plays or pauses `what`. */
export function showPlaying(button, isPlaying, what) {
  const label = `${isPlaying ? "Pause" : "Play"} ${what}`;
  if (button.getAttribute("aria-label") === label) return; // a new icon between press and release would lose the click
  button.setAttribute("aria-label", label);
  button.replaceChildren(icon(isPlaying ? "pause" : "play"));
}

/** Make a play button with a slider, for the `length` seconds of the file at `url` that begin at `start`. */
export function momentPlayer({ url, start = 0, length, label }) {
  const sound = element("audio", { preload: "none", src: url });
  const button = element("button", { className: "primary round" });
  const slider = element("input", {
    type: "range",
    max: length,
    step: 1,
    value: 0,
    "aria-label": `Position in ${label}`,
  });
  const time = element("span", { className: "quiet" });
  const position = () => Math.min(Math.max(sound.currentTime - start, 0), length);
  const isOver = () => sound.ended || sound.currentTime >= start + length;
  const show = () => {
    slider.value = position();
    time.textContent = `${clock(position())} / ${clock(Math.round(length))}`;
  };
  const showButton = () => showPlaying(button, !sound.paused, label);
  button.onclick = () => {
    if (!sound.paused) return sound.pause();
    if (isOver() || sound.currentTime < start) sound.currentTime = start;
    sound.play().catch(() => {}); // the error event tells the user
  };
  slider.oninput = () => (sound.currentTime = start + slider.valueAsNumber);
  sound.ontimeupdate = () => {
    if (isOver()) sound.pause();
    show();
  };
  sound.onplay = sound.onpause = showButton;
  sound.onerror = () => {
    sound.pause();
    toast("That cannot be played: its file has moved, or the browser does not know its format.", { error: true });
  };
  show();
  showButton();
  return element("div", { className: "moment-player" }, button, slider, time, sound);
}
