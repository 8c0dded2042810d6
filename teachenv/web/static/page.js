// The study's settings, and small helpers for changing the page.

const { dataset } = document.body;
export const settings = {
  answerSeconds: Number(dataset.answerSeconds),
  feedbackSeconds: Number(dataset.feedbackSeconds),
  overtimeSeconds: Number(dataset.overtimeSeconds),
  unattendedTrials: Number(dataset.unattendedTrials),
};

export function $(selector) {
  return document.querySelector(selector);
}

/** Show one of the page's sections in place of the others, and give a part of it the focus. */
export function openSection(id, focused) {
  for (const section of document.querySelectorAll("section")) {
    section.hidden = section.id !== id;
  }
  $(`#${id} ${focused}`).focus();
}

/** Make an element. Children that are strings stay text, whatever they hold. */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Draw a bar for each phase, from the phase's name, its trials done and its size. */
export function showProgress(progress = []) {
  const bars = progress.map(([phase, done, size]) => {
    const count = element("span", {}, `${done}/${size}`);
    const bar = element("progress", { max: size, value: done });
    return element("label", {}, `${phase} `, count, bar);
  });
  $("#progress").replaceChildren(...bars);
}
