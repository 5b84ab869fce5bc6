// Drawing one frame of a video's plan on a canvas. rendering/plan.py says what a plan holds.

export const CAPTION_FONT = "Rhapsody captions";
const BAR_STEP = 18;
const BAR_WIDTH = 12;
const BLURRED_PIXELS = 14;
const RIGHT_TO_LEFT = /^\P{L}*[\p{sc=Arabic}\p{sc=Hebrew}]/u;

const sides = ({ x, y, width, height }) => [x, y, width, height];
const showsAt = ({ start, end }, played) => start <= played && played < end;
const thumbnail = document.createElement("canvas");

/** Return the rectangle of this proportion, centred on `area`, that fits in it (Math.min) or covers it (Math.max). */
function centred(width, height, area, choose) {
  const scale = choose(area.width / width, area.height / height);
  const [across, down] = [width * scale, height * scale];
  return { x: area.x + (area.width - across) / 2, y: area.y + (area.height - down) / 2, width: across, height: down };
}

function paintPane(context, video, { source, target, area }) {
  const [width, height] = [source.width * video.videoWidth, source.height * video.videoHeight];
  const from = [source.x * video.videoWidth, source.y * video.videoHeight, width, height];
  target ??= centred(width, height, area, Math.min);
  if (target.width < area.width - 1 || target.height < area.height - 1) {
    // A tiny copy blown up is a blur that every browser has.
    thumbnail.width = thumbnail.height = BLURRED_PIXELS;
    thumbnail.getContext("2d").drawImage(video, ...from, 0, 0, BLURRED_PIXELS, BLURRED_PIXELS);
    context.save();
    context.clip(new Path2D(`M${area.x} ${area.y}h${area.width}v${area.height}h${-area.width}z`));
    context.drawImage(thumbnail, ...sides(centred(width, height, area, Math.max)));
    context.fillStyle = "#0000004d";
    context.fillRect(...sides(area));
    context.restore();
  }
  context.drawImage(video, ...from, ...sides(target));
}

/** A page may not read the samples of a file, so the bars only show when somebody speaks. */
function paintWave(context, { wave, color }, played, isSpeaking) {
  context.fillStyle = color;
  for (let bar = 0; bar < Math.floor(wave.width / BAR_STEP); bar++) {
    const swing = Math.abs(Math.sin(bar * 0.83 + played * 9) * Math.sin(bar * 0.21 - played * 5 + 1));
    const height = Math.max(BAR_WIDTH / 2, wave.height * swing * (isSpeaking ? 0.7 : 0.08));
    context.fillRect(
      wave.x + bar * BAR_STEP + (BAR_STEP - BAR_WIDTH) / 2,
      wave.y + (wave.height - height) / 2,
      BAR_WIDTH,
      height,
    );
  }
}

function paintLine(context, text, { x, y, width, words }, played) {
  const joined = (some) => some.map((word) => word.text).join(" ");
  const whole = joined(words);
  const natural = context.measureText(whole).width;
  const drawn = Math.min(natural, width ?? 1.9 * x);
  const isReversed = RIGHT_TO_LEFT.test(whole);
  context.direction = isReversed ? "rtl" : "ltr";
  if (text.outline) {
    Object.assign(context, { strokeStyle: text.outline.color, lineWidth: 2 * text.outline.width, lineJoin: "round" });
    context.strokeText(whole, x, y, drawn);
  }
  context.fillStyle = text.color;
  context.fillText(whole, x, y, drawn);

  // The line is drawn again through a window on the spoken word, which keeps its letters' joins and order.
  const lit = words.findIndex((word) => showsAt(word, played));
  if (lit < 0) return;
  const [upTo, own] = [joined(words.slice(0, lit + 1)), words[lit].text].map(
    (part) => (context.measureText(part).width * drawn) / natural,
  );
  const margin = text.size / 12;
  context.save();
  context.beginPath();
  context.rect(
    (isReversed ? x + drawn / 2 - upTo : x - drawn / 2 + upTo - own) - margin,
    y - 1.2 * text.size,
    own + 2 * margin,
    1.7 * text.size,
  );
  context.clip();
  context.fillStyle = text.highlight;
  context.fillText(whole, x, y, drawn);
  context.restore();
}

function paintText(context, text, played) {
  if (text.plate) {
    Object.assign(context, { fillStyle: text.plate.color, globalAlpha: text.plate.opacity });
    context.beginPath();
    context.roundRect(...sides(text.box), text.plate.radius);
    context.fill();
    context.globalAlpha = 1;
  }
  Object.assign(context, {
    font: `bold ${text.size}px "${CAPTION_FONT}", Inter, system-ui, sans-serif`,
    textAlign: "center",
  });
  for (const line of text.lines) paintLine(context, text, line, played);
}

/** Draw a plan as it looks `played` seconds in, and return the texts that show. Any of the elements may be null. */
export function paintFrame(canvas, plan, played, { video, logo, cover }) {
  const context = canvas.getContext("2d");
  context.setTransform(canvas.width / plan.width, 0, 0, canvas.height / plan.height, 0, 0);
  Object.assign(context, { fillStyle: plan.background, imageSmoothingQuality: "high" });
  context.fillRect(0, 0, plan.width, plan.height);
  const shot = plan.shots.find(({ end }) => played < end) ?? plan.shots.at(-1);
  if (video?.videoWidth) for (const pane of shot.panes) paintPane(context, video, pane);
  const texts = plan.texts.filter((text) => showsAt(text, played));
  if (plan.audiogram) {
    const place = plan.audiogram.cover;
    if (place && cover?.naturalWidth)
      context.drawImage(cover, ...sides(centred(cover.naturalWidth, cover.naturalHeight, place, Math.min)));
    paintWave(
      context,
      plan.audiogram,
      played,
      texts.some(({ role }) => role === "caption"),
    );
  }
  if (plan.logo && logo?.naturalWidth) context.drawImage(logo, ...sides(plan.logo));
  for (const text of texts) paintText(context, text, played);
  return texts;
}
