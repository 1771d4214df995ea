// Shortcuts of one key. They leave typing, the browser's own keys and a focused control alone.

/** @param {Record<string, () => void>} actions By the key's name in lower case. */
export function listenForKeys(actions) {
  document.addEventListener("keydown", (event) => {
    const within = (/** @type {string} */ selector) => event.target instanceof Element && event.target.closest(selector);
    // Filling in a form from the browser's memory sends an event without a key.
    const key = event.key?.toLowerCase();
    const isTaken = within("input") || (key === " " && within("button, summary, a, audio"));
    const isPlain = !(event.ctrlKey || event.metaKey || event.altKey || event.isComposing || event.defaultPrevented);
    if (key === "escape" && within("input") && isPlain) {
      document.getElementById("record")?.focus();
    } else if (isPlain && !isTaken && Object.hasOwn(actions, key)) {
      event.preventDefault();
      if (!event.repeat) actions[key]();
    }
  });
}
