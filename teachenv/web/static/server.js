// Talks to the server, which chooses the cards, marks the answers and says which screen comes next.

import { $ } from "./page.js";

const REQUEST_TIMEOUT_MS = 15000;
const RETRY_MS = 1000;

/** Send an action until the server has it, and return the screen that follows. */
export async function send(action, message = {}) {
  // Every action is safe to repeat, and an answer carries its own time, so a delay costs nothing.
  let screen = await post(action, message);
  while (!screen) {
    $("#offline").hidden = false;
    // The random part keeps all pages from coming back to a restarted server at one moment.
    await sleep(RETRY_MS * (1 + Math.random() / 2));
    screen = await post(action, message);
  }
  $("#offline").hidden = true;
  return screen;
}

/** Return the server's reply, or null if the request is worth trying again. */
async function post(action, message) {
  try {
    const response = await fetch(`api/${action}${location.search}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(message),
      signal: AbortSignal.timeout?.(REQUEST_TIMEOUT_MS),
    });
    if (response.status === 429 || response.status >= 500) {
      return null;
    }
    return await response.json();
  } catch {
    return null;
  }
}

function sleep(milliseconds) {
  return new Promise((wake) => setTimeout(wake, milliseconds));
}
