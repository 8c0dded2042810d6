// Runs one trial: waits for its picture, times the answer, and shows the feedback.

import { secondsSinceTouch, secondsSinceTyping, untilLeftAlone } from "./activity.js";
import * as card from "./card.js";
import { $, settings, showProgress } from "./page.js";
import { send } from "./server.js";
import { Stopwatch, checkNow, now, until } from "./time.js";

// An empty answer so soon after a card appears is a late or doubled press, meant for the last one.
const TOO_SOON_SECONDS = 0.7;
// Someone who has typed nothing for so long has stopped.
const TYPING_PAUSE_SECONDS = 1.5;
// Someone who was stopped in the middle of a word may well try to finish it.
const PAUSE_AFTER_TEXT_SECONDS = 3;
// A question that is taken over from another window with less time left gets its time again.
const LEAST_FAIR_SECONDS = 3;
const SECONDS_BEFORE_SKIP = 10;
// Where this tab keeps an open question's time and text, for a reload.
const DRAFT_KEY = `draft${location.search}`;

/**
 * Ask a question, send its answer, and show any feedback on it.
 *
 * `isResumed` says that the question was open before this page was. Returns the server's `screen`
 * after the answer, and whether the countdown ran out (`isTimedOut`).
 */
export async function runTrial(question, isResumed) {
  const draft = firstDraft(question, isResumed);
  saveDraft(draft);
  card.showCard(question);
  const isSkipped = !(await waitForPicture());
  const isTimedOut = !isSkipped && !(await waitForAnswer(draft));
  card.closeBox();
  const closedAt = now();
  if (isTimedOut) {
    card.showVerdict("wrong", "Time is up.");
  }

  const pause = draft.typed ? PAUSE_AFTER_TEXT_SECONDS : TYPING_PAUSE_SECONDS;
  const leftAlone = isTimedOut ? untilLeftAlone(pause) : null;
  const screen = await send("answer", { ...draft, skipped: isSkipped });
  saveDraft(null);
  if (screen.screen === "feedback") {
    showProgress(screen.progress);
    await showFeedback(screen, settings.feedbackSeconds);
  }

  // The next screen waits for hands that are still busy with this one.
  await leftAlone;
  await until(() => {
    const hasTypedOn = secondsSinceTyping() < now() - closedAt;
    const hasPressedLate = isTimedOut && secondsSinceTouch() < TOO_SOON_SECONDS;
    return !hasPressedLate && !(hasTypedOn && secondsSinceTyping() < TYPING_PAUSE_SECONDS);
  });
  return { screen, isTimedOut };
}

/** Show the right answer until it has been in view for so many seconds. */
export async function showFeedback(screen, seconds) {
  card.showCard(screen);
  if (screen.correct) {
    card.showVerdict("right", "✓ Right:", screen.answer);
  } else if (screen.timed_out) {
    card.showVerdict("wrong", "Time is up. The answer is", screen.answer);
  } else {
    card.showVerdict("wrong", "✗ The answer is", screen.answer);
  }
  const watch = new Stopwatch();
  await until(() => {
    const left = Math.max(0, seconds - watch.read());
    card.showCountdown(`Next in ${Math.ceil(left)} s`, left / settings.feedbackSeconds || 0);
    return left === 0;
  });
}

/** Return a question's answer so far: its text, the seconds that it has had, and its restarts. */
function firstDraft(question, isResumed) {
  const draft = { trial: question.trial, typed: "", seconds: 0, restarts: 0 };
  if (!isResumed) {
    return draft;
  }
  const secondsOnServer = Math.max(0, settings.answerSeconds - question.seconds);
  const saved = savedDraft();
  if (saved?.trial === question.trial) {
    return { ...saved, seconds: Math.min(saved.seconds, secondsOnServer) };
  }
  // The question was begun in another window, where its picture may never have come.
  if (question.picture || question.seconds < LEAST_FAIR_SECONDS) {
    return { ...draft, restarts: 1 };
  }
  return { ...draft, seconds: secondsOnServer };
}

/** Wait until the card's picture can be seen. Return false if the participant gives up on it. */
async function waitForPicture() {
  if (card.isPictureReady()) {
    return true;
  }
  const watch = new Stopwatch();
  let isSkipped = false;
  $("#skip").onclick = () => {
    isSkipped = true;
    checkNow();
  };
  $("#card").classList.add("loading");
  card.showCountdown("", 1);
  await until(() => {
    $("#skip").hidden = watch.read() < SECONDS_BEFORE_SKIP;
    return isSkipped || card.isPictureReady();
  });
  $("#card").classList.remove("loading");
  $("#typed").focus();
  card.fitToView();
  return !isSkipped;
}

/** Keep the draft up to date until it is submitted. Return false if time runs out first. */
async function waitForAnswer(draft) {
  const watch = new Stopwatch(draft.seconds, draft.restarts);
  const openedAt = now();
  let isSubmitted = false;
  $("#answer").onsubmit = () => {
    isSubmitted = card.typedText() !== "" || now() - openedAt > TOO_SOON_SECONDS;
    checkNow();
  };
  card.openBox(draft.typed);
  await until(() => {
    draft.seconds = watch.read();
    draft.restarts = watch.stops;
    draft.typed = card.typedText();
    saveDraft(draft);
    const left = settings.answerSeconds - draft.seconds;
    if (left > 0) {
      card.showCountdown(`Time left: ${Math.ceil(left)} s`, left / settings.answerSeconds);
      return isSubmitted;
    }
    const isTyping = draft.typed !== "" && secondsSinceTyping() < TYPING_PAUSE_SECONDS;
    const mayFinish = isTyping && -left < settings.overtimeSeconds;
    card.showCountdown(mayFinish ? "Finish your answer" : "Time left: 0 s", 0);
    return isSubmitted || !mayFinish;
  });
  $("#answer").onsubmit = null;
  return isSubmitted;
}

function saveDraft(draft) {
  try {
    sessionStorage.setItem(DRAFT_KEY, JSON.stringify(draft));
  } catch {
    // The browser forbids storage, and a reload will go by the server's clock.
  }
}

function savedDraft() {
  try {
    return JSON.parse(sessionStorage.getItem(DRAFT_KEY));
  } catch {
    return null;
  }
}
