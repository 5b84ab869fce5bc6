// The index of a folder or a feed. Its players work without this script, which only makes them match the page.

import { $$ } from "./dom.js";
import { momentPlayer, playOneAtATime } from "./listening.js";

for (const plain of $$("audio[data-length]")) {
  const label = plain.getAttribute("aria-label");
  plain.replaceWith(momentPlayer({ url: plain.getAttribute("src"), length: Number(plain.dataset.length), label }));
}
playOneAtATime();
