// A job's video and stills. Either may be missing, and their addresses last a day.

import { call } from "./api.js";
import { h } from "./dom.js";

export class Media {
  video = null;
  #still = null;
  #jobId;

  constructor(jobId) {
    this.#jobId = jobId;
  }

  async load(signal) {
    const found = await call("GET", `/ui/api/jobs/${this.#jobId}/media`, { signal });
    this.video = found.video;
    this.#still = found.still;
    return this;
  }

  get hasStills() {
    return this.#still !== null;
  }

  stillAt(seconds) {
    return this.#still && `${this.#still}&at=${seconds.toFixed(1)}`;
  }

  /** The frame from the middle of a step, as in the handout. */
  picture({ start, end }) {
    if (!this.hasStills) return null;
    const onerror = (event) => event.target.remove();
    const src = this.stillAt((start + end) / 2);
    return h("img", { alt: "", loading: "lazy", draggable: "false", src, onerror });
  }
}
