// Draws the section that holds a card: its question, the box to type in, and its feedback.

import { $, openSection } from "./page.js";
import { checkNow } from "./time.js";

const PICTURE_RETRY_MS = 1000;
// In a view shorter than this, a phone's keyboard is probably up.
const SHORT_VIEW_PIXELS = 560;
const SMALLEST_FONT_PIXELS = 13;

const box = $("#typed");
const picture = $("#picture");
// What the box holds while it is closed, or null while it is open.
let closedText = "";

/** Show a screen's card, with its box closed and no feedback. */
export function showCard(screen) {
  $("#card h2").textContent = screen.phase;
  $("#front").textContent = screen.front;
  picture.hidden = !screen.picture;
  if (picture.dataset.trial !== String(screen.trial)) {
    picture.dataset.trial = screen.trial;
    picture.removeAttribute("src"); // Or the last card's would stay until this one has loaded.
    if (screen.picture) {
      picture.src = `picture/${screen.trial}${location.search}`;
    }
    box.value = "";
  }
  box.value = screen.typed ?? box.value; // Feedback may be on an answer from another window.
  closeBox();
  openSection("card", "input");
  showVerdict("", "");
}

export function isPictureReady() {
  return picture.hidden || (picture.complete && picture.naturalWidth > 0);
}

/** Show a line below the box, in the style "right", "wrong" or "" (none). */
export function showVerdict(style, words, solution = "") {
  $("#feedback").className = style;
  $("#verdict").textContent = words;
  $("#solution").textContent = solution;
  fitToView();
}

/** Show a countdown's words, and a bar with the share of its time that is left. */
export function showCountdown(words, shareLeft) {
  $("#countdown").textContent = words;
  $("#time").value = shareLeft;
}

export function openBox(text) {
  box.value = text;
  closedText = null;
  $("#answer").className = "";
}

/** Take no more typing. The box keeps the focus, so that a phone's keyboard stays up. */
export function closeBox() {
  closedText = box.value;
  $("#answer").className = "closed";
}

export function typedText() {
  return box.value.toWellFormed?.() ?? box.value; // The box's limit can cut an emoji in two.
}

/** Shrink the card until its question, box and feedback all fit above a phone's keyboard. */
export function fitToView() {
  // Some phones lay the keyboard over the page, and only the visual viewport tells of it.
  const height = window.visualViewport ? visualViewport.height * visualViewport.scale : innerHeight;
  document.body.style.setProperty("--view-height", `${height}px`);
  document.body.classList.toggle("short", height < SHORT_VIEW_PIXELS);
  if ($("#card").hidden) {
    return;
  }
  const asked = $("#asked");
  const front = $("#front");
  front.style.fontSize = "";
  let pixels = parseFloat(getComputedStyle(front).fontSize);
  while (asked.scrollHeight > asked.clientHeight + 1 && pixels > SMALLEST_FONT_PIXELS) {
    pixels -= 1;
    front.style.fontSize = `${pixels}px`;
  }
  $("#feedback").scrollIntoView({ block: "nearest" });
}

box.addEventListener("beforeinput", (event) => {
  if (closedText !== null) {
    event.preventDefault();
  }
});
box.addEventListener("input", () => {
  if (closedText !== null) {
    box.value = closedText; // A word that a phone's keyboard is composing cannot be refused.
  }
});
$("#submit").addEventListener("mousedown", (event) => event.preventDefault());
$("#answer").addEventListener("submit", (event) => event.preventDefault());

picture.addEventListener("load", checkNow);
picture.addEventListener("error", () => {
  const failed = picture.src;
  setTimeout(() => {
    if (picture.src === failed && !$("#card").hidden) {
      picture.src = failed;
    }
  }, PICTURE_RETRY_MS);
});
(window.visualViewport ?? window).addEventListener("resize", fitToView);
fitToView();
