// The course of practice: choose a line, record it, see the result, try again.

import { listenForKeys } from "./keys.js";
import { Microphone, isOffered } from "./microphone.js";
import * as server from "./server.js";
import * as view from "./view.js";
import { input, part } from "./view.js";

/**
 * @typedef {object} Exercise
 * @property {server.Line} line
 * @property {HTMLElement} item Its entry in a list.
 * @property {server.Standing[]} takes The best and the newest are enough to compare with.
 * @property {[server.Outcome, server.Comparison | null]} [result]
 *
 * @typedef {"ready" | "opening" | "recording" | "sending"} State
 */

const MAX_DRILLS = 9;
const MAX_REMEMBERED_TAKES = 20;
const STATUS = { opening: "Opening the microphone…", recording: "Speak now.", sending: "Listening to your take…" };
const NOT_OFFERED =
  "Your browser gives the microphone only to an https address. Record opens your device's recorder instead, or asks for a file.";
const SILENT = "The microphone heard nothing. Check that it is not muted, and that the browser uses the right one.";

/** @type {Exercise[]} */
const lines = [];
/** @type {Exercise[]} */
const drills = [];
/** @type {Exercise | undefined} */
let current;
/** The line that drills lead back to. @type {Exercise | undefined} */
let lastLine;
/** @type {State} */
let state = "ready";
/** Counts changes of state, so that the answer to a take that was given up is known for one. */
let turn = 0;
const player = new Audio();
const lesson = await server.lesson().catch((cause) => {
  complain(cause);
  throw cause;
});
const microphone = new Microphone(lesson, {
  level: (decibels) => part("level").setAttribute("value", decibels.toFixed(0)),
  full: (seconds) => finish(`The take was too long, and was stopped after ${seconds} seconds.`),
  lost: () => finish("The microphone was disconnected during the take."),
});

/** @param {unknown} cause */
function complain(cause) {
  part("problem").textContent = cause instanceof Error ? cause.message : `${cause}`;
}

/** @param {State} next */
function enter(next) {
  state = document.body.dataset.state = next;
  const hint = current?.result?.[0].standing ? "Choose a word to hear it, or try again." : "Record, say the line, then stop.";
  part("status").textContent = next === "ready" ? (isOffered ? hint : NOT_OFFERED) : STATUS[next];
  part("action").textContent = next === "recording" ? "Stop" : current?.result ? "Try again" : "Record";
  return ++turn;
}

/** Ends whatever plays, records or waits. */
function interrupt() {
  player.pause();
  document.dispatchEvent(new Event("feedback-stop"));
  if (state !== "ready") microphone.cancel();
  part("resend").hidden = true;
  complain("");
  enter("ready");
}

/** @param {Exercise} exercise */
function choose(exercise) {
  current = exercise;
  const index = lines.indexOf(exercise);
  if (index >= 0) lastLine = exercise;
  view.showLine(exercise.line, index < 0 ? `Drill: ${exercise.line.title}` : `Line ${index + 1} of ${lines.length}`);
  view.markCurrent(exercise.item);
  view.clearResult();
  if (exercise.result) view.showResult(...exercise.result);
  interrupt();
}

/** @param {Exercise | undefined} exercise */
function goTo(exercise) {
  if (!exercise) return;
  choose(exercise);
  part("record").focus({ preventScroll: true });
  part("stage").scrollIntoView({ block: "nearest" });
}

/** Past either end of the drills lies the line that they came from. @param {number} step */
function move(step) {
  if (!current) return;
  const index = lines.indexOf(current);
  goTo(index < 0 ? (drills[drills.indexOf(current) + step] ?? lastLine) : lines.at((index + step) % lines.length));
}

/** @param {server.Line} line */
function exerciseOf(line) {
  /** @type {Exercise} */
  const exercise = { line, takes: [], item: view.entry(line, () => goTo(exercise)) };
  return exercise;
}

/** @param {server.Line} line */
function addLine(line) {
  const exercise = exerciseOf(line);
  lines.push(exercise);
  part("lines").append(exercise.item);
  return exercise;
}

/** The newest come first. @param {server.Line[]} found */
function addDrills(found) {
  const newest = found.map((line) => drills.find((it) => it.line.text === line.text) ?? exerciseOf(line));
  drills.splice(0, drills.length, ...[...new Set([...newest, ...drills])].slice(0, MAX_DRILLS));
  part("drills").replaceChildren(...drills.map((it) => it.item));
  part("drilling").hidden = drills.length === 0;
}

async function record() {
  if (state === "recording") return finish("");
  if (state !== "ready") return;
  if (!current) return input("typed").focus();
  if (!isOffered) return pickFile(true);
  interrupt();
  const own = enter("opening");
  try {
    await microphone.open();
    if (own !== turn) return;
    microphone.start();
    enter("recording");
    part("stage").scrollIntoView({ block: "nearest" });
  } catch (cause) {
    if (own !== turn) return;
    enter("ready");
    complain(cause);
  }
}

/** @param {string} remark Why the take ended, unless the learner ended it. */
async function finish(remark) {
  if (state !== "recording") return;
  const own = enter("sending");
  complain(remark);
  const take = await microphone.stop();
  if (own === turn) await send(take);
}

/** @param {Blob} take */
async function send(take) {
  const [exercise, own] = [current, enter("sending")];
  if (!exercise) return;
  try {
    if (take.size > lesson.maxBytes) throw new Error("This recording is too long. Send one line at a time.");
    const outcome = await server.practise(take, exercise.line.text, input("learner").value);
    const comparison = outcome.standing && (await server.compare([...exercise.takes, outcome.standing]));
    if (own !== turn) return;
    remember(exercise, outcome, comparison);
    view.showResult(outcome, comparison);
    view.revealResult();
    if (outcome.isSilent) complain(SILENT);
    if (outcome.isLost) complain("This take could not be saved. Tell your teacher.");
  } catch (cause) {
    if (own !== turn) return;
    complain(cause);
    part("resend").hidden = !(cause instanceof server.Unanswered);
    part("resend").onclick = () => sendAnew(take);
  }
  enter("ready");
}

/** @param {Exercise} exercise @param {server.Outcome} outcome @param {server.Comparison | null} comparison */
function remember(exercise, outcome, comparison) {
  exercise.result = [outcome, comparison];
  // The list stays as it is while the learner works through it.
  if (lines.includes(exercise)) addDrills(outcome.drills);
  if (!outcome.standing) return;
  const takes = [...exercise.takes, outcome.standing];
  const best = takes.reduce((best, take) => (take.total > best.total ? take : best));
  exercise.takes = takes.filter((take, index) => take === best || index >= takes.length - MAX_REMEMBERED_TAKES);
  view.markBest(exercise.item, best.total);
}

/** @param {Blob} take */
function sendAnew(take) {
  interrupt();
  part("record").focus();
  send(take);
}

/** @param {boolean} isNew A phone then opens its own recorder. */
function pickFile(isNew) {
  if (!current) return input("typed").focus();
  input("file").toggleAttribute("capture", isNew);
  input("file").accept = isNew ? "audio/*" : "";
  input("file").value = "";
  input("file").click();
}

async function playModel() {
  const address = current?.line.model;
  if (!address || state !== "ready") return;
  interrupt();
  const own = turn;
  try {
    const sound = await server.model(address);
    if (own !== turn) return;
    URL.revokeObjectURL(player.src);
    player.src = URL.createObjectURL(sound);
    await player.play();
  } catch (cause) {
    if (own === turn) complain(cause);
  }
}

/** @param {SubmitEvent} event */
async function useTyped(event) {
  event.preventDefault();
  part("unreadable").replaceChildren();
  try {
    const line = await server.line(input("typed").value);
    input("typed").value = "";
    goTo(lines.find((it) => it.line.text === line.text) ?? addLine(line));
  } catch (cause) {
    part("unreadable").textContent = /** @type {Error} */ (cause).message;
  }
}

view.showLesson(lesson);
lesson.lines.forEach(addLine);
if (lines.length > 0) choose(lines[0]);

part("record").onclick = record;
part("model").onclick = playModel;
part("upload").onclick = () => pickFile(false);
part("next").onclick = () => move(1);
part("previous").onclick = () => move(-1);
part("typing").onsubmit = useTyped;
input("file").onchange = () => [...(input("file").files ?? [])].forEach(sendAnew);
listenForKeys({
  r: record,
  " ": record,
  escape: interrupt,
  m: playModel,
  n: () => move(1),
  p: () => move(-1),
  d: () => goTo(drills[0]),
  t: () => input("typed").focus(),
});
