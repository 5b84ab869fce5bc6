// Playing the episode, or one clip without its cuts. Times are the episode's.

import { episodeTime, piecesOf, playedBy } from "./clips.js";
import { $ } from "./dom.js";

// The timeupdate event is too coarse to stop on a word's end.
const TICK_MS = 25;
const SLACK_S = 0.02;

export class Player {
  time = 0;
  /** The clip that playing keeps to, or null for the whole episode. */
  clip = null;
  recording = $("#recording");
  /** Plays a file that was cut already. */
  cut = $("#cut");
  /** Whichever of those two is in use. */
  medium = this.recording;
  /** The addresses of cut files that turned out to be missing or unreadable. */
  unplayable = new Set();

  #duration;
  #fileOf;
  #timer;
  #watchers = [];

  /** `fileOf(clip)` gives the address of a file to play in place of the recording, if there is one. */
  constructor(duration, fileOf) {
    this.#duration = duration;
    this.#fileOf = fileOf;
    this.cut.addEventListener("error", () => this.unplayable.add(this.cut.getAttribute("src")));
    for (const medium of [this.recording, this.cut]) {
      for (const kind of ["play", "pause", "seeked", "loadeddata", "error"])
        medium.addEventListener(kind, () => this.#changed());
      medium.addEventListener("ended", () => this.#finish());
    }
  }

  /** Call `draw` now, and whenever the time or the picture changes. */
  watch(draw) {
    this.#watchers.push(draw);
    draw();
  }

  get isPlaying() {
    return !this.medium.paused && !this.medium.error;
  }

  get hasRecording() {
    return this.recording.hasAttribute("src") && !this.recording.error;
  }

  canPlay(clip) {
    return this.hasRecording || Boolean(clip && this.#fileOf(clip));
  }

  /** Play the episode from this address, and keep the place. */
  load(url) {
    const { isPlaying } = this;
    this.recording.src = url;
    this.seek(this.time, this.clip, isPlaying);
  }

  /** Go to a time in a clip or, without one, in the episode. */
  seek(time, clip = null, play = this.isPlaying) {
    const file = clip && this.#fileOf(clip);
    const medium = file ? this.cut : this.recording;
    if (medium !== this.medium) this.medium.pause();
    if (file && this.cut.getAttribute("src") !== file) this.cut.src = file;
    Object.assign(this, { clip, medium, time: Math.min(Math.max(time, 0), this.#duration) });
    if (this.canPlay(clip)) {
      medium.currentTime = file ? playedBy(piecesOf(clip), this.time) : this.time;
      if (play) medium.play().catch(() => {}); // the error event tells the user
    }
    this.#changed();
  }

  /** Go to a clip's beginning. */
  cue(clip, play = this.isPlaying) {
    this.seek(piecesOf(clip)[0].start, clip, play);
  }

  /** Pause, or else play a clip or, with null, the episode. It goes on from where it is, unless that is outside. */
  toggle(clip) {
    if (this.isPlaying && this.clip?.id === clip?.id) this.medium.pause();
    else if (clip && !this.#isWithin(clip)) this.cue(clip, true);
    else this.seek(this.time < this.#duration - SLACK_S ? this.time : 0, clip, true);
  }

  /** Keep up with the open clip, which may have been edited, or have become another or none. */
  follow(clip) {
    const before = this.clip;
    if (!before) return;
    if (!clip) return this.seek(this.time);
    const [pieces, earlier] = [clip, before].map(piecesOf);
    const isMoved = JSON.stringify(pieces) !== JSON.stringify(earlier);
    const isWaiting = !this.isPlaying && (this.time <= earlier[0].start || !this.#isWithin(clip));
    const file = this.medium === this.cut ? this.cut.getAttribute("src") : null;
    if (clip.id !== before.id || (isMoved && isWaiting)) this.cue(clip);
    else if ((this.#fileOf(clip) ?? null) !== file) this.seek(this.time, clip);
    else this.clip = clip;
  }

  #isWithin(clip) {
    return clip.start <= this.time && this.time < piecesOf(clip).at(-1).end - SLACK_S;
  }

  #finish() {
    this.medium.pause();
    this.time = this.clip ? piecesOf(this.clip).at(-1).end : this.#duration;
    this.#changed();
  }

  #tick() {
    const pieces = this.clip && piecesOf(this.clip);
    const now = this.medium.currentTime;
    if (!this.isPlaying || this.medium.seeking || !this.medium.readyState) return;
    this.time = this.medium === this.cut ? episodeTime(pieces, now) : now;
    if (pieces && this.medium === this.recording) {
      const piece = pieces.find(({ end }) => now < end - SLACK_S);
      if (!piece) return this.#finish();
      if (now < piece.start - SLACK_S) this.time = this.recording.currentTime = piece.start;
    }
    this.#changed();
  }

  #changed() {
    if (this.isPlaying) this.#timer ??= setInterval(() => this.#tick(), TICK_MS);
    else this.#timer = clearInterval(this.#timer);
    for (const draw of this.#watchers) draw();
  }
}
