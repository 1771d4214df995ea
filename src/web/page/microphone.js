// Records from the microphone, without any processing and without a lossy codec.

import { Unanswered } from "./server.js";

/** People begin to speak as they press the key, so this much from before it is part of the take. */
const LEAD_SECONDS = 0.3;
/** Opening a microphone takes a moment, so it stays open this long for the next take. */
const IDLE_MILLISECONDS = 30_000;
/** A suspended audio thread never answers. */
const FLUSH_MILLISECONDS = 500;
/** The meter's level falls to a third in this time. */
const FALL_SECONDS = 0.15;
const WAV_HEADER_BYTES = 44;

/** Noise suppression takes fricatives for noise, and the other two bend the level that stress is judged by. */
const UNPROCESSED = { noiseSuppression: false, echoCancellation: false, autoGainControl: false, channelCount: 1 };

/** @type {Record<string, string>} */
const FAILURES = {
  NotAllowedError:
    "The page may not use the microphone. Allow it with the icon beside the page's address, then record again.",
  NotFoundError: "No microphone was found. Plug one in and record again, or send a file.",
  NotReadableError: "The microphone is busy or switched off. Close other programs that use it, then record again.",
};

/** Browsers offer the microphone only to https and to the machine itself. */
export const isOffered = Boolean(navigator.mediaDevices?.getUserMedia);

/**
 * @typedef {object} Events
 * @property {(decibels: number) => void} level
 * @property {(seconds: number) => void} full The take is as long as it may be.
 * @property {() => void} lost The microphone was unplugged, or taken away.
 */

export class Microphone {
  /** @type {{context: AudioContext, stream: MediaStream, port: MessagePort} | null} */
  #device = null;
  /** @type {Promise<void> | null} */
  #opening = null;
  /** @type {Float32Array[]} */
  #blocks = [];
  #rate = 0;
  #peak = 0;
  #isRecording = false;
  #idleTimer = 0;
  /** Wakes whoever waits for the first block, or for the last. @type {(isLast: boolean) => void} */
  #wake = () => {};

  /** @param {{maxSeconds: number, maxBytes: number}} limits @param {Events} events */
  constructor(limits, events) {
    this.limits = limits;
    this.events = events;
    document.addEventListener("visibilitychange", () => {
      if (document.hidden && !this.#isRecording) this.#release();
    });
  }

  /** Resolves once sound flows, or fails with a message for the learner. */
  async open() {
    this.#opening ??= this.#connect().catch((cause) => {
      this.#release();
      if (cause instanceof Unanswered) throw cause;
      throw new Error(FAILURES[cause.name] ?? `The microphone could not be opened: ${cause.message}`);
    });
    await this.#opening;
    this.#releaseWhenIdle();
  }

  start() {
    clearTimeout(this.#idleTimer);
    this.#isRecording = true;
  }

  /** The take, as a WAV file. */
  async stop() {
    await new Promise((resolve) => {
      this.#wake = (isLast) => isLast && resolve(null);
      if (this.#device) this.#device.port.postMessage(null);
      setTimeout(resolve, this.#device ? FLUSH_MILLISECONDS : 0);
    });
    const file = wav(this.#blocks, this.#rate);
    this.cancel();
    return file;
  }

  cancel() {
    this.#isRecording = false;
    this.#blocks = [];
    if (this.#device) this.#releaseWhenIdle();
  }

  async #connect() {
    // Safari starts only a context that is made in answer to a key or a tap.
    const context = new AudioContext();
    try {
      await context.audioWorklet.addModule("capture.worklet.js").catch(() => Promise.reject(new Unanswered()));
      const stream = await navigator.mediaDevices.getUserMedia({ audio: UNPROCESSED });
      const node = new AudioWorkletNode(context, "capture", { channelCount: 1, channelCountMode: "explicit" });
      this.#device = { context, stream, port: node.port };
      this.#rate = context.sampleRate;
      this.#blocks = [];
      node.port.onmessage = ({ data }) => this.#receive(data);
      stream.getAudioTracks()[0].onended = () => {
        this.#release();
        this.events.lost();
      };
      // The node writes only silence, but some browsers skip a node that leads nowhere.
      context.createMediaStreamSource(stream).connect(node).connect(context.destination);
      await Promise.all([new Promise((resolve) => (this.#wake = resolve)), context.resume()]);
    } catch (cause) {
      if (!this.#device) context.close();
      throw cause;
    }
  }

  /** @param {Float32Array | null} block All have the same length. */
  #receive(block) {
    this.#wake(block === null);
    if (block === null) return;
    const seconds = (this.#blocks.length + 1) * (block.length / this.#rate);
    const { maxSeconds, maxBytes } = this.limits;
    const limit = Math.min(maxSeconds, (maxBytes - WAV_HEADER_BYTES) / (2 * this.#rate));
    if (seconds > limit) return this.events.full(Math.round(limit));
    this.#blocks.push(block);
    if (this.#isRecording) {
      const fallen = this.#peak * Math.exp(-block.length / this.#rate / FALL_SECONDS);
      this.#peak = block.reduce((peak, sample) => Math.max(peak, Math.abs(sample)), fallen);
      this.events.level(20 * Math.log10(this.#peak + 1e-6));
    } else if (seconds > LEAD_SECONDS) {
      this.#blocks.shift();
    }
  }

  #releaseWhenIdle() {
    clearTimeout(this.#idleTimer);
    this.#idleTimer = setTimeout(() => this.#release(), IDLE_MILLISECONDS);
  }

  #release() {
    clearTimeout(this.#idleTimer);
    this.#device?.stream.getTracks().forEach((track) => track.stop());
    this.#device?.context.close();
    this.#device = this.#opening = null;
    this.#wake(true);
  }
}

/** One channel of 16 bits, at the device's own rate. @param {Float32Array[]} blocks @param {number} rate */
function wav(blocks, rate) {
  const samples = new Int16Array(blocks.length * (blocks[0]?.length ?? 0));
  let at = 0;
  for (const block of blocks) {
    for (const sample of block) samples[at++] = Math.max(-32768, Math.min(32767, Math.round(sample * 32768)));
  }
  const size = samples.byteLength;
  const [long, short] = [Uint32Array, Uint16Array];
  const format = [long.of(16), short.of(1, 1), long.of(rate, 2 * rate), short.of(2, 16)];
  return new Blob(["RIFF", long.of(WAV_HEADER_BYTES - 8 + size), "WAVEfmt ", ...format, "data", long.of(size), samples]);
}
