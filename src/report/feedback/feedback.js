// Plays a learner's words and shows their findings. It listens on the document, so fragments may arrive at any time.
"use strict";
{
  const RATE = 16000;
  const SLOW_SPEED = 0.55;
  /** In seconds: what a word is played with on either side, its fade, and the silence that a browser may swallow. */
  const [MARGIN, FADE, SILENCE] = [0.02, 0.012, 0.12];
  /** As a share of the window's height. */
  const FAR = 0.3;

  const player = new Audio();
  /** @type {WeakMap<HTMLElement, Int16Array>} */
  const decoded = new WeakMap();
  /** The words that light up as a whole recording plays. @type {HTMLElement[]} */
  let followed = [];

  /**
   * The samples of a QOA file with one channel.
   * @param {string} base64
   */
  const decode = (base64) => {
    const file = new DataView(Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0)).buffer);
    const samples = new Int16Array(file.getUint32(4));
    for (let at = 8, done = 0; done < samples.length; ) {
      const frameEnd = done + file.getUint16(at + 4);
      const [history, weights] = [8, 16].map((start) => [0, 2, 4, 6].map((tap) => file.getInt16(at + start + tap)));
      for (at += 24; done < frameEnd; at += 8) {
        const bits = file.getBigUint64(at);
        const scale = Math.round((Number(bits >> 60n) + 1) ** 2.75);
        for (let shift = 57n; shift >= 0n && done < frameEnd; shift -= 3n) {
          const code = Number((bits >> shift) & 7n);
          const residual = Math.round(scale * [0.75, 2.5, 4.5, 7][code >> 1]) * (code & 1 ? -1 : 1);
          const predicted = history.reduce((sum, past, tap) => sum + past * weights[tap], 0) >> 13;
          samples[done] = Math.max(-32768, Math.min(32767, predicted + residual));
          history.forEach((past, tap) => (weights[tap] += past < 0 ? -(residual >> 4) : residual >> 4));
          history.shift();
          history.push(samples[done++]);
        }
      }
    }
    return samples;
  };

  /**
   * A WAV file that fades in and out, between silences.
   * @param {Int16Array} samples
   */
  const wav = (samples) => {
    const gain = (/** @type {number} */ at) => Math.min(1, Math.min(at, samples.length - at) / (FADE * RATE));
    const silence = new Int16Array(SILENCE * RATE);
    const bytes = samples.byteLength + 2 * silence.byteLength;
    const format = [Uint32Array.of(16), Uint16Array.of(1, 1), Uint32Array.of(RATE, 2 * RATE), Uint16Array.of(2, 16)];
    const header = ["RIFF", Uint32Array.of(36 + bytes), "WAVEfmt ", ...format, "data", Uint32Array.of(bytes)];
    const faded = samples.map((sample, at) => sample * gain(at));
    return new Blob([...header, silence, faded, silence], { type: "audio/wav" });
  };

  /**
   * @param {ParentNode} parent
   * @param {string} selector
   * @returns {HTMLElement[]}
   */
  const all = (parent, selector) => [...parent.querySelectorAll(selector)].filter((it) => it instanceof HTMLElement);

  /** @param {HTMLElement | undefined} element */
  const spanOf = (element) => element?.dataset.span?.split(" ").map(Number);

  const stop = () => {
    player.pause();
    followed.forEach((word) => word.classList.remove("fb-sounding"));
    followed = [];
  };

  const follow = () => {
    for (const word of followed) {
      const [start, end] = spanOf(word) ?? [0, 0];
      const now = player.currentTime - SILENCE;
      word.classList.toggle("fb-sounding", start <= now && now < end);
    }
    if (followed.length > 0 && !player.paused) requestAnimationFrame(follow);
  };

  /**
   * Plays the button's span, or else the chosen word, or else all of the sound that the button belongs to.
   * @param {HTMLElement} button
   * @param {boolean} isSlow
   */
  const play = (button, isSlow) => {
    stop();
    // On a sheet, a card above the recordings names the one that it is about.
    const take = button.closest("[data-take]")?.getAttribute("data-take");
    const holder = button.closest("[data-sound]") ?? (take ? document.querySelectorAll(".feedback")[Number(take)] : null);
    if (!(holder instanceof HTMLElement) || !holder.dataset.sound) return;
    const [chosen] = all(holder, "[aria-current=true]");
    const span = spanOf(button) ?? spanOf(chosen);
    if (chosen && !span) return;
    const samples = decoded.get(holder) ?? decode(holder.dataset.sound);
    decoded.set(holder, samples);
    const [start, end] = span ?? [0, Infinity];
    URL.revokeObjectURL(player.src);
    player.src = URL.createObjectURL(wav(samples.subarray(Math.max(0, start - MARGIN) * RATE, (end + MARGIN) * RATE)));
    // Browsers keep the pitch.
    player.playbackRate = player.defaultPlaybackRate = isSlow ? SLOW_SPEED : 1;
    followed = span ? [] : all(holder, ".fb-word");
    player.play().then(follow, (/** @type {Error} */ cause) => {
      // The next sound interrupts this one.
      if (cause.name !== "AbortError") all(holder, ".fb-status")[0]?.prepend("This browser cannot play the sound. ");
    });
  };

  /**
   * Puts the buttons and findings after the words, or under the chosen word's row if many more rows follow it.
   * @param {Element} feedback
   * @param {HTMLElement[]} words
   * @param {HTMLElement} [word]
   */
  const placeDetail = (feedback, words, word) => {
    const [[detail], [legend]] = [all(feedback, ".fb-detail"), all(feedback, ".fb-legend")];
    legend.after(detail);
    if (!word || legend.offsetTop - word.offsetTop < FAR * innerHeight) return;
    words.findLast((other) => other.offsetTop === word.offsetTop)?.after(detail);
  };

  /**
   * Shows one word's findings, or with no word those of the whole recording.
   * @param {Element} feedback
   * @param {HTMLElement} [word]
   */
  const choose = (feedback, word) => {
    const words = all(feedback, ".fb-word");
    const unit = String(word && words.indexOf(word));
    const top = word?.getBoundingClientRect().top ?? 0;
    for (const other of words) {
      other.setAttribute("aria-current", String(other === word));
      if (word) other.tabIndex = other === word ? 0 : -1;
    }
    for (const view of all(feedback, ".fb-view")) {
      view.classList.toggle("fb-shown", (view.dataset.units ?? "").split(" ").includes(unit));
    }
    for (const card of all(feedback, ".fb-finding")) {
      card.classList.toggle("fb-shown", card.querySelector(".fb-shown") !== null);
    }
    feedback.classList.toggle("fb-choosing", word !== undefined);
    for (const status of all(feedback, ".fb-chosen")) status.textContent = word?.getAttribute("aria-label") ?? "";
    placeDetail(feedback, words, word);
    if (!word) return;
    // The word stays under the finger, unless its advice would be out of sight.
    scrollBy(0, word.getBoundingClientRect().top - top);
    all(feedback, ".fb-view.fb-shown > :first-child")[0]?.scrollIntoView({ block: "nearest" });
  };

  document.addEventListener("click", (event) => {
    const button = event.target instanceof Element && event.target.closest(".fb-word, .fb-play, .fb-all");
    if (!(button instanceof HTMLElement)) return;
    const feedback = button.closest(".feedback");
    if (feedback && button.matches(".fb-all")) {
      choose(feedback);
      all(feedback, ".fb-controls .fb-play, .fb-word[tabindex='0']").at(-1)?.focus();
      return;
    }
    if (feedback && button.matches(".fb-word")) {
      choose(feedback, button);
      // Safari does not focus a button that is clicked.
      button.focus();
    }
    play(button, "slow" in button.dataset);
  });

  document.addEventListener("keydown", (event) => {
    const word = event.target;
    if (!(word instanceof HTMLElement) || event.altKey || event.ctrlKey || event.metaKey) return;
    const feedback = word.closest(".feedback");
    if (!feedback || !word.matches(".fb-word")) return;
    const words = all(feedback, ".fb-word");
    const at = words.indexOf(word);
    /** @type {Record<string, number | undefined>} */
    const places = { arrowleft: at - 1, arrowright: at + 1, home: 0, end: words.length - 1, s: at };
    const place = places[event.key.toLowerCase()];
    if (place === undefined) return;
    event.preventDefault();
    const next = words[place] ?? word;
    choose(feedback, next);
    next.focus();
    if (event.key.toLowerCase() === "s") play(next, true);
  });

  document.addEventListener("feedback-stop", stop);
  addEventListener("beforeprint", () => all(document, ".fb-choosing").forEach((feedback) => choose(feedback)));
}
