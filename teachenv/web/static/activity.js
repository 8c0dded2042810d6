// Watches the participant's hands, so that what was meant for one screen never lands on the next.

import { Stopwatch, now, until } from "./time.js";

let lastTouch = -Infinity;
let lastTyping = -Infinity;

/** Return the seconds since the last key, click or tap. */
export function secondsSinceTouch() {
  return now() - lastTouch;
}

/** Return the seconds since text was last typed or deleted, even where it was not taken. */
export function secondsSinceTyping() {
  return now() - lastTyping;
}

/** Wait until the page has been in view, and left alone, for so many seconds. */
export function untilLeftAlone(seconds) {
  const watch = new Stopwatch();
  return until(() => watch.read() >= seconds && secondsSinceTouch() >= seconds);
}

function noteTouch() {
  lastTouch = now();
}

function noteTyping(event) {
  noteTouch();
  if (event.inputType !== "insertLineBreak") {
    lastTyping = now();
  }
}

addEventListener("keydown", noteTouch);
addEventListener("pointerdown", noteTouch);
addEventListener("beforeinput", noteTyping);
addEventListener("input", noteTyping);
addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter") {
    event.preventDefault(); // A key that is held down skips no cards.
  }
});
