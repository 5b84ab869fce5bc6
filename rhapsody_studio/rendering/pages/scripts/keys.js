// The keys that work anywhere outside a field. The dialog of keys, in review.html, lists them.

import { $ } from "./dom.js";

const FIELDS = "textarea, input:not([type=checkbox], [type=range])";

export function mountKeys({ editor, player, commands, correcting, transcript, showView }) {
  const inTranscript = (run) => () => {
    showView("transcript");
    run();
  };
  const anywhere = {
    " ": () => player.toggle(player.clip),
    j: () => commands.openNeighbour(1),
    k: () => commands.openNeighbour(-1),
    "[": () => commands.setEnds("start"),
    "]": () => commands.setEnds("end"),
    t: () => commands.setEnds("start", "end"),
    n: () => commands.addClip(),
    g: () => $(".toast .action")?.click(),
    d: inTranscript(() => correcting.nextDoubtful()),
    "/": inTranscript(() => $("#search").select() || $("#search").focus()),
    "?": () => $("#keys").showModal(),
  };
  const onWords = {
    enter: () => correcting.correct(),
    delete: () => commands.toggleStrike(),
    backspace: () => commands.toggleStrike(),
    p: () => commands.restorePauses(),
    s: () => correcting.renameSpeaker(),
  };

  function commandFor({ key, target, ctrlKey, metaKey, altKey, shiftKey }) {
    const name = key.toLowerCase();
    // Some keyboards need AltGr or Option for the brackets, and Windows reports AltGr as Ctrl with Alt.
    if ((ctrlKey || metaKey) && !altKey) {
      if (name === "s") return () => $("#save")?.click();
      if (target.matches(FIELDS) && !target.matches("#title, #post")) return undefined;
      if (name === "z") return () => (shiftKey ? editor.redo() : editor.undo());
      return name === "y" && ctrlKey ? () => editor.redo() : undefined;
    }
    if (target.matches(FIELDS) || (altKey && !"[]".includes(key))) return undefined;
    if (name === " " && target.matches("button:not(.opener[aria-current=true]), summary, audio, [type=checkbox]"))
      return undefined;
    return (target === transcript.root && onWords[name]) || anywhere[name];
  }

  document.addEventListener("keydown", (event) => {
    const run = !$("dialog[open]") && event.key && commandFor(event);
    if (!run) return;
    event.preventDefault();
    run();
  });
  $("#show-keys").onclick = anywhere["?"];
}
