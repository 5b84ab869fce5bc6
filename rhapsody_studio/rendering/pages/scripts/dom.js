// What every page builds with. Other people's text is only ever a text node, an attribute or a value.

const TOAST_MS = 7000;
const OFFER_MS = 20_000;
const COPIED_MS = 1600;

export const $ = (selector, root = document) => root.querySelector(selector);
export const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];

/** Make an element. Properties with a hyphen, such as "aria-label", are attributes. Empty children are left out. */
export function element(tag, properties = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.includes("-")) made.setAttribute(name, value);
    else made[name] = value;
  }
  made.append(...children.filter((child) => child || child === 0));
  return made;
}

/** Make one of the drawings of icons.html. */
export function icon(name) {
  const [drawing, use] = ["svg", "use"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  drawing.setAttribute("class", "icon");
  drawing.setAttribute("aria-hidden", "true");
  use.setAttribute("href", `#icon-${name}`);
  drawing.append(use);
  return drawing;
}

/** Format a time as players show it: 4:05, or 1:04:05. */
export function clock(seconds) {
  const [hours, minutes, rest] = [seconds / 3600, (seconds / 60) % 60, seconds % 60].map(Math.floor);
  const two = (number) => String(number).padStart(2, "0");
  return hours ? `${hours}:${two(minutes)}:${two(rest)}` : `${minutes}:${two(rest)}`;
}

/** Return "1 clip" or "2 clips". */
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/**
 * Show a short message in place of the last one. An error stays until it is dismissed.
 * `action` is {label, run}, for a button beside it.
 */
export function toast(text, { error = false, action = null } = {}) {
  const act = () => {
    shown.remove();
    action.run();
  };
  const shown = element(
    "div",
    { className: error ? "toast error" : "toast" },
    element("span", { dir: "auto" }, text),
    action && element("button", { className: "action", onclick: act }, action.label),
    element(
      "button",
      { className: "plain square", "aria-label": "Dismiss", onclick: () => shown.remove() },
      icon("close"),
    ),
  );
  const expire = () => (shown.matches(":hover, :focus-within") ? setTimeout(expire, TOAST_MS) : shown.remove());
  if (!error) setTimeout(expire, action ? OFFER_MS : TOAST_MS);
  $("#toasts").replaceChildren(shown);
}

/** Have a button copy what `text()` returns, and say that it did. */
export function copyOnClick(button, text) {
  const label = [...button.childNodes];
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(text());
    } catch {
      return toast("The browser would not copy that. Select the text and copy it yourself.", { error: true });
    }
    button.replaceChildren(icon("check"), "Copied");
    setTimeout(() => button.replaceChildren(...label), COPIED_MS);
  });
}
