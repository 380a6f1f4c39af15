"use strict";
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const inputs = all("main input"), reveals = all("details"), showAll = document.getElementById("show-all");
const key = `tcmviz-${document.querySelector("main").dataset.key}`;
const revealed = new Set();
let showsAll = false;

// As read_number in formats/lessons/format.py.
function readNumber(typed) {
  const text = typed.toLowerCase().replace(/\s/g, "")
    .replace(/(^|[^\d.,])[1-9]\d{0,2}(,\d{3})+(?!\d)/g, grouped => grouped.replaceAll(",", ""))
    .replaceAll(",", ".").replaceAll("−", "-");
  const found = /^([-+]?\d*\.?\d+(?:e[-+]?\d+)?)(?:\/(\d*\.?\d+))?(%?)$/.exec(text);
  return found ? found[1] / (found[2] ?? 1) / (found[3] ? 100 : 1) : NaN;
}

function isRight(typed, { low, high, answer }) {
  const guess = readNumber(typed), within = value => +low <= value && value <= +high;
  return within(guess) || (answer.includes("%") && !typed.includes("%") && within(guess / 100));
}

function showStop(slider, stop = slider.value) {
  const slide = slider.closest(".slide"), label = JSON.parse(slider.dataset.labels)[stop];
  for (const part of all("[data-stops]", slide)) part.hidden = !part.dataset.stops.split(" ").includes(stop);
  slide.querySelector(".slider b").textContent = label;
  slider.setAttribute("aria-valuetext", label);
}

function markNumber(box) {
  const isNumber = Number.isFinite(readNumber(box.value)), right = isRight(box.value, box.dataset);
  box.classList.toggle("right", right);
  box.classList.toggle("wrong", isNumber && !right);
  box.setCustomValidity(isNumber || !box.value ? "" : "Give a number such as 0.375, 3/8 or 37.5%.");
}

// Make the page agree with the inputs, and with what has been revealed.
function show() {
  all(".slider input").forEach(slider => showStop(slider));
  all(".number").forEach(markNumber);
  reveals.forEach((each, place) => { each.open = showsAll || revealed.has(place); });
  showAll.setAttribute("aria-pressed", showsAll);
  showAll.textContent = showsAll ? "Hide what I have not reached" : "Show every step and answer";
}

// A browser may refuse to store anything. The page then works, but forgets.
function save() {
  const values = inputs.map(input => input.type === "radio" ? input.checked : input.value);
  try { localStorage.setItem(key, JSON.stringify({ values, revealed: [...revealed] })); } catch {}
  show();
}

function restore() {
  try {
    const saved = JSON.parse(localStorage.getItem(key));
    if (saved.values.length !== inputs.length) return;
    inputs.forEach((input, place) => { input[input.type === "radio" ? "checked" : "value"] = saved.values[place]; });
    saved.revealed.forEach(place => revealed.add(place));
  } catch {}
}

reveals.forEach((details, place) => {
  const question = details.previousElementSibling;
  const reveal = event => {
    event.preventDefault();
    if (question.querySelector(".number")?.reportValidity() === false) return;
    revealed.add(place);
    save();
    details.querySelector(".outcome").focus();
  };
  details.querySelector("summary").addEventListener("click", reveal);
  question.addEventListener("keydown", event => event.key === "Enter" && reveal(event));
});
document.addEventListener("input", save);
showAll.addEventListener("click", () => { showsAll = !showsAll; show(); });
document.getElementById("restart").addEventListener("click", () => {
  for (const input of inputs) {
    if (input.type === "radio") input.checked = false;
    else input.value = input.defaultValue;
  }
  revealed.clear();
  showsAll = false;
  save();
  scrollTo(0, 0);
});
// Paper shows every answer, and the pictures that the words describe.
addEventListener("beforeprint", () => {
  reveals.forEach(each => { each.open = true; });
  all(".slider input").forEach(slider => showStop(slider, slider.defaultValue));
});
addEventListener("afterprint", show);

all(".slider, #tools").forEach(each => { each.hidden = false; });
restore();
show();
