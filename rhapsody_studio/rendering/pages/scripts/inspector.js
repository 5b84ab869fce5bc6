// The open clip's title, ends, post and files.

import { singleClick } from "./clip_list.js";
import { lengthOf, recipeOf, shapeOfFile } from "./clips.js";
import { $, $$, clock, copyOnClick, element, icon, toast } from "./dom.js";
import { request } from "./http.js";

// A shorter saving is not worth a line.
const MIN_NOTED_CUT_S = 0.05;

function fileLink(file) {
  const label = shapeOfFile(file) ? `${shapeOfFile(file)} video` : file.name.split(".").at(-1).toUpperCase();
  return element(
    "a",
    { className: "button small", href: file.url, download: file.name, title: file.name },
    icon("download"),
    label,
  );
}

export function mountInspector({ data, editor, commands }) {
  const update = (values, group) => commands.update(editor.clip, values, group);
  const nudges = $$("[data-nudge]").map((button) => [button, button.dataset.nudge, Number(button.value)]);
  let listedFiles;

  async function tighten() {
    const { clip } = editor;
    if ($("#tighten").hasAttribute("aria-disabled")) return;
    $("#tighten").setAttribute("aria-disabled", true);
    toast("Listening for fillers and long pauses…");
    try {
      const { cuts, words } = await request("POST", `${data.studio.api}/tighten`, { clip });
      const now = editor.edits.clips.find(({ id }) => id === clip.id) ?? clip;
      const saved = lengthOf(clip) - lengthOf({ ...clip, cuts });
      if (recipeOf({ ...now, title: clip.title }) !== recipeOf(clip))
        toast("The clip was edited meanwhile, so it was not tightened.");
      else if (saved < MIN_NOTED_CUT_S) toast("This clip has no fillers or long pauses to take out.");
      else if (commands.update(now, { cuts, words })) toast(`Took out ${saved.toFixed(1)} s of fillers and pauses.`);
    } catch (error) {
      toast(error.message, { error: true });
    } finally {
      $("#tighten").removeAttribute("aria-disabled");
    }
  }

  function drawFiles(clip) {
    const files = editor.filesOf(clip);
    const missing = data.studio
      ? "Not exported as it now stands."
      : "Save the selection and render it to cut this clip.";
    if (listedFiles === JSON.stringify(files)) return;
    listedFiles = JSON.stringify(files);
    $("#files").replaceChildren(
      ...(files.length ? files.map(fileLink) : [element("span", { className: "quiet" }, missing)]),
    );
  }

  for (const name of ["title", "post"]) {
    const field = $(`#${name}`);
    field.oninput = () => update({ [name]: field.value }, `${name}:${editor.clip.id}`);
    field.onkeydown = (event) => {
      if (event.key === "Enter" && !event.isComposing) event.preventDefault(); // each is one line
    };
  }
  for (const [button, end, step] of nudges) button.onclick = () => commands.nudge(end, step);
  $("#posted").onchange = ({ target }) => update({ posted: target.checked });
  $("#uncut").onclick = () => update({ cuts: [] });
  $("#drop").onclick = singleClick(() => {
    const { clip } = editor;
    editor.open(clip);
    update({ dropped: !clip.dropped && !editor.isOffer(clip) });
  });
  if (data.studio) $("#tighten").onclick = tighten;
  copyOnClick($("#copy-post"), () => editor.clip.post);

  editor.watch(() => {
    const { clip } = editor;
    $("#inspector").hidden = $(".verdict").hidden = !clip;
    $("#nothing-open").hidden = Boolean(clip);
    if (!clip) return;
    const isKept = !clip.dropped && !editor.isOffer(clip);
    const cutSeconds = clip.end - clip.start - lengthOf(clip);
    for (const name of ["title", "post"]) if ($(`#${name}`).value !== clip[name]) $(`#${name}`).value = clip[name];
    for (const end of ["start", "end"]) $(`#${end}-time`).textContent = clock(clip[end]);
    // Unlike `disabled`, this keeps the keyboard's focus.
    for (const [button, end, step] of nudges) button.setAttribute("aria-disabled", commands.nudged(end, step) === null);
    $("#cut-note").textContent =
      cutSeconds < MIN_NOTED_CUT_S ? "Nothing is cut out" : `${cutSeconds.toFixed(1)} s cut out`;
    $("#uncut").hidden = cutSeconds < MIN_NOTED_CUT_S;
    $("#posted").checked = clip.posted;
    $("#copy-post").disabled = !clip.post;
    $("#drop").textContent = isKept ? "Drop" : clip.dropped ? "Restore" : "Add to clips";
    $("#drop").className = isKept ? "danger" : "primary";
    drawFiles(clip);
  });
}
