// Edits as the studio keeps them: on disk, with their history.

import { request } from "./http.js";

/** See `Editor` for what a store does. */
export class StudioStore {
  #api;
  #tabs;

  constructor({ api, state }) {
    this.state = state;
    this.#api = api;
    this.#tabs = new BroadcastChannel(api);
  }

  /** Call `changed` when another tab of this browser has stored something. */
  onChange(changed) {
    this.#tabs.onmessage = changed;
  }

  load() {
    return request("GET", `${this.#api}/edits`);
  }

  save(revision, edits, group) {
    return this.#change("PUT", "edits", { revision, edits, group });
  }

  undo(revision) {
    return this.#change("POST", "undo", { revision });
  }

  redo(revision) {
    return this.#change("POST", "redo", { revision });
  }

  async #change(method, route, body) {
    const state = await request(method, `${this.#api}/${route}`, body);
    this.#tabs.postMessage(state.revision);
    return state;
  }
}
