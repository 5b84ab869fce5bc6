// Bars under the masthead, for what lasts until the user or the studio does something about it.

import { $, element } from "./dom.js";

const notices = new Map();

/**
 * Show a notice in place of the last one with its name, or with null take that away.
 * `actions` gives a function for each button's label. `fraction` adds a progress bar, which sweeps if it is null.
 */
export function showNotice(name, text, { kind = "", actions = {}, fraction } = {}) {
  const layout = JSON.stringify([kind, Object.keys(actions), fraction === undefined]);
  if (text === null || notices.get(name)?.layout !== layout) {
    notices.get(name)?.remove();
    notices.delete(name);
  }
  if (text === null) return;
  if (!notices.has(name)) {
    const parts = [
      element("span", { className: "grow", dir: "auto" }),
      fraction !== undefined && element("progress", { "aria-label": name }),
    ];
    const buttons = Object.keys(actions).map((label) => element("button", { className: "small" }, label));
    notices.set(
      name,
      element("div", { className: `notice ${kind}`, role: kind ? "alert" : "group", layout }, ...parts, ...buttons),
    );
    $("#notices").append(notices.get(name));
  }
  const notice = notices.get(name);
  if (notice.firstChild.textContent !== text) notice.firstChild.textContent = text;
  for (const button of notice.querySelectorAll("button")) button.onclick = actions[button.textContent];
  if (fraction === null) $("progress", notice).removeAttribute("value");
  else if (fraction !== undefined) $("progress", notice).value = fraction;
}

/** Show a notice until the user dismisses it. */
export function showWarning(name, text, kind = "warning") {
  showNotice(name, text, { kind, actions: { Dismiss: () => showNotice(name, null) } });
}
