// The bars above and below the transcript: its search, and what can be done with the selected words.

import { $, clock, counted } from "./dom.js";
import { phraseFinder } from "./finding.js";

export function mountSearch({ editor, commands, transcript }) {
  const field = $("#search");
  let [wording, find, matches, current] = [null, null, [], -1];

  function search() {
    if (field.value && wording !== editor.wording)
      [wording, find] = [editor.wording, phraseFinder(editor.wording.words)];
    transcript.matches = matches = field.value ? find(field.value) : [];
    show(-1);
  }

  function show(at) {
    current = at;
    $("#found").textContent = !field.value.trim()
      ? ""
      : at < 0
        ? `${matches.length.toLocaleString("en")} found`
        : `${at + 1} of ${matches.length}`;
    $("#previous-match").disabled = $("#next-match").disabled = !matches.length;
  }

  function move(step) {
    if (!matches.length) return;
    show(current < 0 && step < 0 ? matches.length - 1 : (current + step + matches.length) % matches.length);
    const { first, stop } = matches[current];
    editor.set({ chosen: { anchor: first, cursor: stop - 1 } });
    commands.goToWord(first);
    transcript.reveal(first);
  }

  field.oninput = () => {
    search();
    if (matches.length) transcript.reveal(matches[0].first);
  };
  field.onkeydown = (event) => {
    if (event.key === "Enter" && !event.isComposing) move(event.shiftKey ? -1 : 1);
    if (event.key !== "Escape") return;
    field.value = "";
    search();
    transcript.root.focus({ preventScroll: true });
  };
  $("#previous-match").onclick = () => move(-1);
  $("#next-match").onclick = () => move(1);
  editor.watch(() => field.value && wording !== editor.wording && search());
}

export function mountWordTools({ editor, commands, transcript, correcting }) {
  const tools = {
    "#set-start": () => commands.setEnds("start"),
    "#set-end": () => commands.setEnds("end"),
    "#set-both": () => commands.setEnds("start", "end"),
    "#strike": () => commands.toggleStrike(),
    "#restore-pause": () => commands.restorePauses(),
    "#correct": () => correcting.correct(),
    "#clip-words": () => commands.addClip(),
  };
  for (const [selector, run] of Object.entries(tools)) {
    $(selector).onclick = () => {
      transcript.root.focus({ preventScroll: true }); // so that the space bar plays the result
      run();
    };
  }
  $("#next-doubtful").onclick = () => correcting.nextDoubtful();

  let checked;
  editor.watch(() => {
    const { range, clip, wording } = editor;
    const { isStruck } = commands;
    for (const selector of Object.keys(tools)) $(selector).disabled = !range || (selector.startsWith("#set") && !clip);
    $("#strike").disabled = isStruck === null;
    $("#restore-pause").hidden = !commands.chosenPauses.length;
    $("#strike span").textContent = isStruck ? "Unstrike" : "Strike";
    const span = range && wording.spanOf(range);
    $("#chosen").textContent = range
      ? `${counted(range.stop - range.first, "word")} · ${clock(span.start)}`
      : "Select words";
    if (checked === wording) return;
    checked = wording;
    const doubts = wording.words.filter((word) => transcript.isDoubtful(word)).length;
    $("#next-doubtful").hidden = !doubts;
    $("#next-doubtful span").textContent = `${doubts.toLocaleString("en")} doubtful`;
  });
}
