// A button that asks the studio for something.

import { toast } from "../../../rendering/pages/scripts/dom.js";

/** Return a handler that runs `act` once at a time, and shows why it failed. Its control keeps the focus meanwhile. */
export function acting(act) {
  return async (event) => {
    event.preventDefault();
    const control = event.submitter ?? event.currentTarget;
    if (control.getAttribute("aria-disabled") === "true") return;
    control.setAttribute("aria-disabled", "true");
    try {
      await act(control);
    } catch (error) {
      toast(error.message, { error: true });
    } finally {
      control.removeAttribute("aria-disabled");
    }
  };
}
