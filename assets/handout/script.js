
"use strict";
const spares = JSON.parse(document.getElementById("spares").textContent);

for (const slider of document.querySelectorAll(".slider input")) {
  const figure = slider.closest("figure"), stops = JSON.parse(slider.dataset.stops);
  const images = [...figure.querySelectorAll("img")], own = images.map(image => image.src);
  const show = () => {
    const stop = stops[slider.value];
    stop.pictures.forEach(([spare, words], index) => {
      images[index].src = spares[spare] ?? own[index];
      images[index].alt = words;
    });
    figure.querySelector(".slider b").textContent = stop.label;
    figure.querySelector(".remark").textContent = stop.remark;
    figure.querySelector("figcaption").textContent = stop.caption;
    figure.querySelector("small").style.visibility = slider.value === slider.defaultValue ? "hidden" : "";
    slider.setAttribute("aria-valuetext", stop.label);
  };
  slider.addEventListener("input", show);
  slider.parentElement.hidden = false;
  show();
  // Paper has no slider, so it shows what the words describe.
  addEventListener("beforeprint", () => { slider.value = slider.defaultValue; show(); });
}

// As read_number in answers.py.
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

for (const form of document.forms) {
  const box = form.querySelector("input"), reveal = form.nextElementSibling;
  box?.addEventListener("input", () => box.setCustomValidity(
    Number.isFinite(readNumber(box.value)) ? "" : "Give a number such as 0.375, 3/8 or 37.5%."
  ));
  form.addEventListener("submit", event => {
    event.preventDefault();
    const right = box ? isRight(box.value, form.dataset) : event.submitter.value === "right";
    for (const choice of form.querySelectorAll(".choice")) {
      choice.setAttribute("aria-pressed", choice === event.submitter);
    }
    const outcome = reveal.querySelector(".outcome");
    outcome.textContent = `${right ? "✓ Yes" : "✕ Not so. The answer"}: ${form.dataset.answer}`;
    reveal.open = true;
    outcome.focus();
  });
}

const revealAll = () => document.querySelectorAll("details").forEach(each => { each.open = true; });
document.getElementById("reveal-all")?.addEventListener("click", revealAll);
document.getElementById("reveal-all")?.removeAttribute("hidden");
addEventListener("beforeprint", revealAll);
