// Runs on the audio thread, and hands the microphone's samples to the page as they are.

class Capture extends AudioWorkletProcessor {
  constructor() {
    super();
    // The answer follows every sample that was taken before the question.
    this.port.onmessage = () => this.port.postMessage(null);
  }

  /** @param {Float32Array[][]} inputs */
  process([[samples]]) {
    if (samples) this.port.postMessage(samples);
    return true;
  }
}

registerProcessor("capture", Capture);
