import { DERIVE_EXAMPLES } from "./examples.js";
import { byId, fieldsOf, offerExamples, say } from "./forms.js";
import { latestOnly, post } from "./requests.js";

const form = byId("derive-form");
const summary = byId("derive-summary");
const list = byId("steps");
const steps = () => [...list.querySelectorAll(".finding")];
let shown = 0;

/** Show the first `count` steps, with the headings above them and the remarks that close their sections. */
function reveal(count) {
  const total = steps().length;
  shown = Math.min(Math.max(count, 1), total);
  let passed = 0;
  for (const part of list.children) {
    if (part.matches(".finding")) part.classList.toggle("current", ++passed === shown);
    part.hidden = passed + (part.matches("h2") && shown < total) > shown;
  }
  say(summary, `Step ${shown} of ${total}`);
  // A button that is really disabled would drop the keyboard's focus.
  byId("back").ariaDisabled = shown <= 1;
  byId("next").ariaDisabled = byId("all").ariaDisabled = shown === total;
}

function move(count) {
  if (!shown) return;
  reveal(count);
  steps()[shown - 1].scrollIntoView({ block: "nearest" });
}

function show(answer) {
  list.innerHTML = answer.html; // the server has escaped everything that was typed
  reveal(1);
}

function fail(message) {
  show({ html: "" });
  say(summary, message, true);
}

async function download(button) {
  button.ariaDisabled = true;
  try {
    const response = await post("download", { ...fieldsOf(form), suffix: button.value });
    const href = URL.createObjectURL(await response.blob());
    Object.assign(document.createElement("a"), { href, download: `derivation.${button.value}` }).click();
    URL.revokeObjectURL(href);
  } catch (error) {
    say(summary, error.message, true);
  }
  button.ariaDisabled = false;
}

byId("back").onclick = () => move(shown - 1);
byId("next").onclick = () => move(shown + 1);
byId("all").onclick = () => shown && reveal(Infinity);
list.parentElement.onkeydown = ({ key }) => {
  if (key === "ArrowLeft") move(shown - 1);
  if (key === "ArrowRight") move(shown + 1);
};
for (const button of byId("downloads").querySelectorAll("button")) button.onclick = () => download(button);
offerExamples(byId("derive-example"), form, DERIVE_EXAMPLES);

export const derive = {
  form,
  opening: Object.values(DERIVE_EXAMPLES)[0],
  ask: latestOnly("derive", list.parentElement, show, fail),
};
