// Puts things on the page. Users' text goes in as text nodes, never as markup.

/** @import { Comparison, Lesson, Line, Outcome } from "./server.js" */

const CHANGES = { better: "✓ right now", same: "", worse: "✗ slipped" };
const CLOSING = /^[\p{Po}\p{Pe}\p{Pf}]{1,3}$/u;
const LONG_LINE_CHARACTERS = 90;

/** The language of the lines, which chooses their font and a screen reader's voice. */
let tag = "";

/** @param {string} id */
export function part(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id */
export function input(id) {
  return /** @type {HTMLInputElement} */ (part(id));
}

/** @param {string} name @param {Record<string, string>} properties @param {(Node | string)[]} children */
function make(name, properties, ...children) {
  const element = Object.assign(document.createElement(name), properties);
  element.append(...children);
  return element;
}

/** @param {Lesson} lesson */
export function showLesson(lesson) {
  const language = lesson.language.charAt(0).toUpperCase() + lesson.language.slice(1);
  part("title").textContent = lesson.title || `Practise ${language}`;
  document.title = `${part("title").textContent} · articula`;
  part("privacy").textContent = lesson.keeps ? "Your recordings are saved for your teacher." : "No recording is kept.";
  part("naming").hidden = !lesson.keeps;
  part("listed").textContent = lesson.title ? "The lesson" : "Lines";
  input("typed").placeholder = lesson.tag === "zh" ? "汉字 or pin1yin1" : "";
  tag = part("line").lang = lesson.tag;
}

/** @param {Line} line @param {string} place */
export function showLine(line, place) {
  part("place").textContent = place;
  part("line").replaceChildren();
  for (const { text, pinyin } of line.pieces) {
    if (pinyin !== null) {
      const parts = [make("span", {}, text), make("small", { lang: "zh-Latn" }, pinyin)];
      part("line").append(make("span", { className: "unbroken" }, make("span", { className: "piece" }, ...parts)));
    } else {
      // Closing punctuation stays with its character, and never begins a row.
      const last = part("line").lastChild;
      (last instanceof Element && CLOSING.test(text) ? last : part("line")).append(text);
    }
  }
  part("line").classList.toggle("long", line.text.length > LONG_LINE_CHARACTERS);
  part("model").hidden = !line.model;
}

/** A line's entry in a list. @param {Line} line @param {() => void} choose */
export function entry(line, choose) {
  const text = make("span", { lang: tag }, line.text);
  const label = make("span", {}, text, line.title ? make("small", {}, line.title) : "");
  const button = make("button", { type: "button" }, label, make("small", { className: "best" }));
  button.onclick = choose;
  return make("li", {}, button);
}

/** @param {HTMLElement} item Its list scrolls to it, and the page stays where it is. */
export function markCurrent(item) {
  document.querySelector("nav [aria-current]")?.removeAttribute("aria-current");
  item.firstElementChild?.setAttribute("aria-current", "true");
  const [own, list] = [item, item.parentElement ?? item].map((it) => it.getBoundingClientRect());
  item.parentElement?.scrollBy(0, Math.min(0, own.top - list.top) + Math.max(0, own.bottom - list.bottom));
}

/** @param {HTMLElement} item @param {number} rating */
export function markBest(item, rating) {
  item.querySelector(".best")?.replaceChildren(`best ${rating}`);
}

/** @param {Outcome} outcome @param {Comparison | null} comparison */
export function showResult(outcome, comparison) {
  part("feedback").innerHTML = outcome.feedback;
  part("comparison").hidden = !comparison;
  if (comparison) showComparison(comparison);
  part("result").hidden = false;
  const verdict = comparison?.headline ?? outcome.rejection ?? `Rated ${outcome.standing?.total} out of 100.`;
  const advice = part("feedback").querySelector(".fb-movement")?.textContent;
  part("summary").textContent = [verdict, ...(comparison?.details ?? []), advice].join(" ");
}

/** On a small screen the result begins out of sight. The button to try again stays in it. */
export function revealResult() {
  if (part("result").getBoundingClientRect().top > innerHeight / 2) part("record").scrollIntoView();
}

export function clearResult() {
  part("result").hidden = true;
  part("feedback").replaceChildren();
  part("summary").replaceChildren();
}

/** @param {Comparison} comparison */
function showComparison({ change, headline, details, words }) {
  part("comparison").dataset.change = change;
  part("headline").textContent = headline;
  part("details").textContent = details.join(" ");
  part("by-word").hidden = words.length === 0;
  const rows = words.map((word) => {
    const cells = [word.now, word.last, word.best, CHANGES[word.change]].map((it) => make("td", {}, `${it}`));
    return make("tr", {}, make("th", { scope: "row", lang: tag }, word.text), ...cells);
  });
  part("words").replaceChildren(...rows);
}
