// The open clip as it will be posted, and its player.

import { episodeTime, lengthOf, piecesOf, playedBy, recipeOf } from "./clips.js";
import { $, $$, clock, element } from "./dom.js";
import { request } from "./http.js";
import { showPlaying } from "./listening.js";
import { CAPTION_FONT, paintFrame } from "./painting.js";
import { sketchPlan } from "./sketch.js";
import { textOf } from "./words.js";

// A plan's times are rounded, and a word should be lit when the playhead is put on its start.
const ROUNDING_S = 0.01;

/** The studio's plans of videos. For each clip and shape, one request is out at a time, and the last answer is kept. */
class Plans {
  #url;
  #arrived;
  #known = new Map();

  constructor(api, arrived) {
    this.#url = `${api}/framing`;
    this.#arrived = arrived;
  }

  /** Return {plan, error} as last answered, and ask again if the clip has changed since. */
  of(clip, shape) {
    const [key, recipe] = [`${clip.id} ${shape}`, recipeOf(clip)];
    const known = this.#known.get(key) ?? this.#known.set(key, {}).get(key);
    if (known.recipe !== recipe && !known.isAsking) {
      Object.assign(known, { recipe, isAsking: true });
      request("POST", this.#url, { clip, shape })
        .then(
          (plan) => ({ plan, error: null }),
          (error) => ({ plan: null, error: error.message }),
        )
        .then((answer) => this.#arrived(Object.assign(known, answer, { isAsking: false })));
    }
    return known;
  }
}

export function mountPreview({ data, editor, player }) {
  const canvas = $("#frame");
  const { style, hasPicture } = data.studio ?? data.report;
  const plans = data.studio && new Plans(data.studio.api, () => replan());
  const image = (src) => (src ? element("img", { src, onload: () => paint() }) : null);
  const [logo, cover] = [image(style.logo), image(style.cover)];
  let clip, plan, planNote;

  function replan() {
    clip = editor.clip;
    if (!clip) return;
    const isVideo = editor.shape !== "audio";
    const known = plans && isVideo && data.studio.media ? plans.of(clip, editor.shape) : {};
    plan = known.plan ?? sketchPlan(clip, editor.shape, style, hasPicture && isVideo);
    if (!isVideo) planNote = "Sound and caption files, with no video.";
    else if (known.plan) planNote = "";
    else if (plans) planNote = known.error ?? "Working out the framing…";
    else planNote = "A sketch. The rendered video is framed and styled in full.";
    for (const button of $$("#shapes button")) button.setAttribute("aria-pressed", button.value === editor.shape);
    paint();
  }

  function paint() {
    if (!clip) return;
    const isInClip = player.clip?.id === clip.id;
    const position = isInClip ? playedBy(piecesOf(clip), player.time) : 0;
    showPlaying($("#play-clip"), isInClip && player.isPlaying, "the clip");
    $("#play-clip").disabled = $("#clip-position").disabled = !player.canPlay(clip);
    Object.assign($("#clip-position"), { max: lengthOf(clip), value: position });
    $("#clip-clock").textContent = `${clock(position)} / ${clock(Math.round(lengthOf(clip)))}`;

    const isRendered = isInClip && player.medium === player.cut && player.cut.videoWidth > 0;
    const isElsewhere = !isInClip && !plan.audiogram;
    $("#frame-note").textContent = isElsewhere
      ? "The episode, at the playhead."
      : isRendered
        ? "The rendered video."
        : planNote;
    if (isRendered || isElsewhere) return paintPlan(sketchPlan(null, editor.shape, style, true), 0);
    const played = isInClip ? playedBy(plan.pieces, player.time) : 0;
    // At rest on its first frame, a clip shows its first caption.
    const opening = played || player.isPlaying ? 0 : (plan.texts.find(({ role }) => role === "caption")?.start ?? 0);
    paintPlan(plan, Math.min(played + opening + ROUNDING_S, playedBy(plan.pieces, Infinity) - ROUNDING_S));
  }

  function paintPlan(shown, played) {
    const video = player.medium;
    canvas.style.setProperty("--shape", shown.width / shown.height);
    // A canvas that the browser shrinks has ragged text.
    const width = Math.max(Math.round(canvas.clientWidth * devicePixelRatio), 1);
    const height = Math.ceil((width * shown.height) / shown.width);
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    else if (video.seeking && video.videoWidth) return; // the last frame stays until there is a new one
    const texts = paintFrame(canvas, shown, played, { video, logo, cover });
    const said = texts.map(({ lines }) => textOf(lines.flatMap(({ words }) => words)));
    canvas.setAttribute("aria-label", ["Preview", ...said].join(": "));
  }

  if (style.font) {
    const font = new FontFace(CAPTION_FONT, `url(${JSON.stringify(style.font)})`, { weight: "bold" });
    document.fonts.add(font);
    font.load().then(paint, () => {}); // the plan's error tells the user
  }
  for (const button of $$("#shapes button")) button.onclick = () => editor.set({ shape: button.value });
  $("#play-clip").onclick = canvas.onclick = () => player.toggle(editor.clip);
  $("#clip-position").oninput = ({ target }) => player.seek(episodeTime(piecesOf(clip), target.valueAsNumber), clip);
  editor.watch(replan);
  player.watch(paint);
  new ResizeObserver(paint).observe(canvas);
}
