// Takes a participant through the study, one screen after another, as the server sends them.
//
// Each function that shows a screen returns the next request, as an action and its message, or
// null once there is nothing more to do.

import { secondsSinceTouch, untilLeftAlone } from "./activity.js";
import { $, element, openSection, settings, showProgress } from "./page.js";
import { send } from "./server.js";
import { now, until } from "./time.js";
import { runTrial, showFeedback } from "./trial.js";

// Instructions cannot be left until hands have rested so long, lest a late press skip them.
const SETTLING_SECONDS = 1;
const RESUME = { action: "resume" };

// How many questions in a row have run out of time with no sign of life.
let unattended = 0;

async function takePart() {
  let request = RESUME;
  while (request) {
    const screen = await send(request.action, request.message);
    request = await show(screen, request.action);
  }
}

/** Show the screen that followed an action. */
async function show(screen, action) {
  showProgress(screen.progress);
  switch (screen.screen) {
    case "consent":
      return showConsent();
    case "full":
      return tell(screen.may_reopen ? "#full-for-now" : "#full");
    case "ready":
      return showReady(screen, action);
    case "question":
      return showQuestion(screen, action);
    case "feedback":
      await showFeedback(screen, screen.seconds);
      return afterFeedback(screen);
    case "result":
      return showResult(screen);
    default:
      $("#error").textContent = screen.error;
      return tell("#error");
  }
}

/** End on one of the messages that the page holds. */
function tell(message) {
  $(message).hidden = false;
  openSection("message", message);
  return null;
}

function showConsent() {
  openSection("consent", "h2");
  return new Promise((resolve) => {
    $("#agree").onclick = () => resolve({ action: "consent" });
    $("#decline").onclick = () => resolve(tell("#declined"));
  });
}

/** Show the instructions before a phase, or wait for someone who was away. Otherwise go on. */
async function showReady(screen, action) {
  const isNewPhase = progressOf(screen).done === 0;
  if (!isNewPhase && action !== "resume" && isAttended()) {
    return beginAfter(screen);
  }
  $("#ready h2").textContent = screen.phase;
  $("#general").hidden = !isNewPhase;
  for (const text of document.querySelectorAll("[data-for]")) {
    text.hidden = text.dataset.for !== (isNewPhase ? screen.phase : "pause");
  }
  showCompletion("#ready .first-part", screen.first_part);

  const button = $("#start");
  button.textContent = isNewPhase ? "Start" : "Continue";
  button.disabled = true;
  openSection("ready", "h2");
  await untilLeftAlone(SETTLING_SECONDS);
  button.disabled = false;
  button.focus({ preventScroll: true });
  await new Promise((resolve) => (button.onclick = resolve));
  unattended = 0;
  return beginAfter(screen);
}

async function showQuestion(question, action) {
  const askedAt = now();
  const { screen, isTimedOut } = await runTrial(question, action === "resume");
  const wasIgnored = isTimedOut && secondsSinceTouch() >= now() - askedAt;
  unattended = wasIgnored ? unattended + 1 : 0;
  if (wasIgnored && screen.trial > question.trial) {
    return showOtherWindow();
  }
  return screen.screen === "feedback" ? afterFeedback(screen) : show(screen, "answer");
}

/** Keep out of the way of the window in which the participant has gone on. */
function showOtherWindow() {
  openSection("elsewhere", "p");
  return new Promise((resolve) => ($("#take-over").onclick = () => resolve(RESUME)));
}

function afterFeedback(screen) {
  const { done, size } = progressOf(screen);
  return done < size && isAttended() ? beginAfter(screen) : RESUME;
}

/** Show the scores and the completion. If a delayed test follows, open it when it is due. */
async function showResult(screen) {
  const [, , cards] = screen.progress[0];
  const rows = screen.scores.map(([quiz, right]) =>
    element("tr", {}, element("th", {}, quiz), element("td", {}, `${right} of ${cards}`)),
  );
  $("#scores").replaceChildren(...rows);
  showCompletion("#completion", screen);
  showCompletion("#result .first-part", screen.first_part);

  // The calendar's clock, unlike the page's own, goes on while a computer sleeps.
  const due = Date.now() + 1000 * screen.seconds;
  const dueMinute = new Date(Math.ceil(due / 60000) * 60000);
  const format = { dateStyle: "full", timeStyle: "short" };
  $("#return strong").textContent = dueMinute.toLocaleString([], format);
  $("#return").hidden = !screen.seconds;
  openSection("result", "h2");
  if (!screen.seconds) {
    return null;
  }
  await until(() => Date.now() > due);
  return RESUME;
}

/** Fill a part of the page with a completion's code or address, if it has one. */
function showCompletion(part, { code, address } = {}) {
  $(`${part} .code`).hidden = !code;
  $(`${part} .code strong`).textContent = code ?? "";
  $(`${part} .address`).hidden = !address;
  if (address) {
    $(`${part} .address a`).href = address;
  }
}

function beginAfter(screen) {
  return { action: "begin", message: { trial: screen.trial + 1 } };
}

function isAttended() {
  return unattended < settings.unattendedTrials;
}

/** Return how many trials of the screen's phase are done, and how many it has. */
function progressOf(screen) {
  const [, done, size] = screen.progress.find(([phase]) => phase === screen.phase);
  return { done, size };
}

takePart();
