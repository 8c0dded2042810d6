// Keeps time for a participant who may look away, and waits for things to happen.

const TICK_MS = 100;
// A page that has not run for so long was frozen, as on a locked phone or a closed laptop.
const FROZEN_SECONDS = 2;

/** Return the present time in seconds, on a clock that nobody can set. */
export function now() {
  return performance.now() / 1000;
}

/** Counts the seconds in which the page is in view. It must be read on every tick of `until`. */
export class Stopwatch {
  constructor(seconds = 0, stops = 0) {
    this.seconds = seconds;
    this.stops = stops;
    this.lastRead = now();
    this.isStopped = false;
  }

  /** Add the time since the last reading unless the participant was away, and return the sum. */
  read() {
    const elapsed = now() - this.lastRead;
    this.lastRead += elapsed;
    const isAway = document.hidden || document.visibilityState === "hidden";
    const mustStop = isAway || elapsed > FROZEN_SECONDS;
    if (!this.isStopped) {
      if (mustStop) {
        this.stops += 1;
      } else {
        this.seconds += elapsed;
      }
    }
    this.isStopped = mustStop;
    return this.seconds;
  }
}

const waiting = new Set();

/** Wait until a condition holds. It is asked on every tick, and on every `checkNow`. */
export function until(condition) {
  return new Promise((resolve) => {
    const timer = setInterval(check, TICK_MS);
    waiting.add(check);
    check();

    function check() {
      if (condition()) {
        clearInterval(timer);
        waiting.delete(check);
        resolve();
      }
    }
  });
}

/** Ask the conditions that are being waited for, without waiting for the next tick. */
export function checkNow() {
  for (const check of waiting) {
    check();
  }
}

document.addEventListener("visibilitychange", checkNow);
