// The video. It sends `time` as it moves, and still keeps a position when there is no video.

import { fill, h } from "./dom.js";

const RELOAD_PAUSE = 30_000;
// Stopping just short of a step's end leaves that step the current one.
const STOP_EARLY = 0.08;

export class Player extends EventTarget {
  element = h("div", { class: "player" });
  time = 0;
  #video = null;
  #media;
  #captions = null;
  #transcript = null;
  #part = null;
  #frame = 0;
  #reloadedAt = -Infinity;

  constructor(media, signal) {
    super();
    this.#media = media;
    if (!media.video) {
      this.#withoutVideo("The video is no longer kept on this server.");
      return;
    }
    const video = h("video", {
      src: media.video,
      controls: true,
      playsinline: true,
      preload: "metadata",
      "aria-label": "The video",
      onloadedmetadata: () => this.time && (video.currentTime = this.time),
      ontimeupdate: () => this.#tick(),
      onseeking: () => this.#tick(),
      onplay: () => {
        this.dispatchEvent(new Event("play"));
        this.#tickEveryFrame();
      },
      onerror: () => this.#reload(),
    });
    this.#video = video;
    fill(this.element, video);
    signal?.addEventListener("abort", () => {
      this.#video = null;
      video.removeAttribute("src");
      video.load(); // ends the download
    });
  }

  get hasVideo() {
    return this.#video !== null;
  }

  get isPlaying() {
    return this.hasVideo && !this.#video.paused;
  }

  seek(seconds) {
    this.#part = null;
    this.time = seconds;
    if (this.#video?.readyState) this.#video.currentTime = seconds;
    this.dispatchEvent(new Event("time"));
  }

  play() {
    this.#video?.play().catch(() => {}); // a pause got there first, or the error handler has it
  }

  pause() {
    this.#video?.pause();
  }

  /** Plays one step, and stops at its end. */
  playPart({ start, end }) {
    this.seek(start);
    this.#part = { start, end };
    this.play();
  }

  /** Only ever the speech: steps in their place would fail those who rely on captions. */
  offerCaptions(transcript) {
    if (!this.#video || !transcript?.cues.length || transcript === this.#transcript) return;
    this.#transcript = transcript;
    this.#captions ??= this.#video.addTextTrack("captions", "Speech", transcript.language ?? "");
    const track = this.#captions;
    if (track.mode === "disabled") track.mode = "hidden"; // a disabled track lists no cues
    for (const cue of [...track.cues]) track.removeCue(cue);
    for (const { start, end, text } of transcript.cues) {
      track.addCue(new VTTCue(start, end, text.replaceAll("&", "&amp;").replaceAll("<", "&lt;")));
    }
  }

  #tick() {
    if (!this.#video?.readyState) return;
    this.time = this.#video.currentTime;
    const part = this.#part;
    if (part && (this.time >= part.end - STOP_EARLY || this.time < part.start - STOP_EARLY)) {
      this.#part = null;
      if (!this.#video.seeking) {
        this.pause();
        return this.seek(Math.max(part.end - STOP_EARLY, part.start));
      }
    }
    this.dispatchEvent(new Event("time"));
  }

  /** `timeupdate` alone comes four times a second, too late to stop at a boundary. */
  #tickEveryFrame() {
    cancelAnimationFrame(this.#frame);
    this.#tick();
    if (this.isPlaying) this.#frame = requestAnimationFrame(() => this.#tickEveryFrame());
  }

  /** The address may have lapsed, so it gets one more try with a new one. */
  async #reload() {
    if (!this.#video) return;
    const mayTry = performance.now() - this.#reloadedAt > RELOAD_PAUSE;
    this.#reloadedAt = performance.now();
    const media = mayTry && (await this.#media.load().catch(() => null));
    if (media?.video && this.#video) this.#video.src = media.video;
    else this.#withoutVideo("The video cannot be played. Reloading the page may help.");
  }

  #withoutVideo(reason) {
    this.#video = null;
    this.element.classList.add("empty");
    fill(this.element, h("p", {}, `${reason} The steps are all here.`));
  }
}
