// Asks articula. Every failure becomes a sentence for the learner.

/**
 * @typedef {object} Line
 * @property {string} text
 * @property {{text: string, pinyin: string | null}[]} pieces
 * @property {string | null} title What a drill practises.
 * @property {string | null} model
 *
 * @typedef {object} Lesson
 * @property {string} title
 * @property {string} language
 * @property {string} tag
 * @property {Line[]} lines
 * @property {boolean} keeps
 * @property {number} maxSeconds
 * @property {number} maxBytes
 *
 * @typedef {{total: number}} Standing
 *
 * @typedef {object} Outcome
 * @property {string} feedback HTML, in which users' text is escaped.
 * @property {string | null} rejection
 * @property {boolean} isSilent
 * @property {Standing | null} standing
 * @property {Line[]} drills
 * @property {boolean} isLost It was to be saved, and could not be.
 *
 * @typedef {"better" | "same" | "worse"} Change
 *
 * @typedef {object} Comparison
 * @property {Change} change
 * @property {string} headline
 * @property {string[]} details
 * @property {{text: string, now: number, last: number, best: number, change: Change}[]} words
 */

/** A server that is suspended, or a network that has gone, gives no error of its own. */
const PATIENCE_MILLISECONDS = 150_000;

/** The same request may succeed later. */
export class Unanswered extends Error {
  constructor(message = "articula does not answer: it may have been stopped. Start it again, or tell your teacher.") {
    super(message);
  }
}

/** @param {string} text */
function sentence(text) {
  return text.startsWith("articula") ? `${text}.` : `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;
}

/** @param {string} address @param {BodyInit} [body] */
async function ask(address, body) {
  const signal = AbortSignal.timeout(PATIENCE_MILLISECONDS);
  const response = await fetch(address, { method: body ? "POST" : "GET", body, signal }).catch(() => null);
  if (response?.ok) return response;
  const refusal = await response?.json().catch(() => null);
  if (!response || (!refusal && response.status >= 500)) throw new Unanswered();
  /** @type {{error: string, fix?: string}} */
  const { error, fix } = refusal ?? { error: "the line or the recording is too long" };
  // A remedy with an option or a command in it is for whoever runs the server.
  const message = (fix && !/--|`|lexicon/.test(fix) ? [error, fix] : [error]).map(sentence).join(" ");
  throw [408, 503].includes(response.status) ? new Unanswered(message) : new Error(message);
}

/** @returns {Promise<Lesson>} */
export async function lesson() {
  return (await ask("lesson")).json();
}

/** @param {string} text @returns {Promise<Line>} */
export async function line(text) {
  return (await ask(`line?${new URLSearchParams({ text })}`)).json();
}

/** @param {string} address */
export async function model(address) {
  return (await ask(address)).blob();
}

/** @param {Blob} take @param {string} text @param {string} learner @returns {Promise<Outcome>} */
export async function practise(take, text, learner) {
  return (await ask(`practise?${new URLSearchParams({ text, learner })}`, take)).json();
}

/** @param {Standing[]} takes @returns {Promise<Comparison | null>} */
export async function compare(takes) {
  return takes.length > 1 ? (await ask("compare", JSON.stringify(takes))).json() : null;
}
