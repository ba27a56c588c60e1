import { CHECK_EXAMPLES } from "./examples.js";
import { byId, fieldsOf, offerExamples, replaceFields, say } from "./forms.js";
import { latestOnly, textOf } from "./requests.js";

const form = byId("check-form");
const summary = byId("check-summary");
const findings = byId("findings");

function show(answer) {
  say(summary, answer.summary);
  findings.innerHTML = answer.html; // the server has escaped everything that was typed
  if (form.elements.kind.value !== "ipynb") findings.querySelectorAll(".place[data-line]").forEach(linkToLine);
  byId("shapes").replaceChildren(...answer.shapes.map(shapeButton));
  byId("shapes-row").hidden = answer.shapes.length === 0;
}

function fail(message) {
  show({ summary: "", html: "", shapes: [] });
  say(summary, message, true);
}

function button(text, action) {
  return Object.assign(document.createElement("button"), { type: "button", textContent: text, onclick: action });
}

function selectLine(area, number) {
  const lines = area.value.split("\n");
  const start = lines.slice(0, number - 1).reduce((count, line) => count + line.length + 1, 0);
  area.focus();
  area.setSelectionRange(start, start + (lines[number - 1] ?? "").length);
}

function linkToLine(place) {
  const link = button(place.textContent, () => selectLine(byId("text"), Number(place.dataset.line)));
  link.className = "place quiet";
  place.replaceWith(link);
}

/** A shape is corrected by declaring it among the givens and editing that line. */
function shapeButton({ mathml, name, declaration }) {
  const chip = button("", () => {
    const givens = byId("let");
    const lines = givens.value.split("\n").filter((line) => line.trim());
    let at = lines.findIndex((line) => line.startsWith(`${name} in `));
    if (at < 0) at = lines.push(declaration) - 1;
    givens.value = lines.join("\n");
    selectLine(givens, at + 1);
    givens.selectionStart += `${name} in `.length;
    form.dispatchEvent(new Event("input"));
  });
  return Object.assign(chip, { innerHTML: mathml, ariaLabel: declaration });
}

async function openFile(input) {
  const [file] = input.files;
  const kind = file.name.split(".").pop().toLowerCase();
  try {
    if (!input.accept.split(",").includes(`.${kind}`)) {
      throw new Error(`${file.name} cannot be checked. Open the source that you typed: ${input.accept}`);
    }
    const text = await textOf(file);
    const typed = fieldsOf(form);
    // An example's givens go with it. Your own stay, for when you open the mended file.
    const isExample = Object.values(CHECK_EXAMPLES).some((example) => example.text === typed.text);
    replaceFields(form, { ...(isExample ? { hints: typed.hints } : typed), text, kind });
  } catch (error) {
    say(summary, error.message, true);
  }
  input.value = "";
}

byId("open").onclick = () => byId("file").click();
byId("file").oninput = (event) => event.stopPropagation();
byId("file").onchange = (event) => openFile(event.target);
offerExamples(byId("check-example"), form, CHECK_EXAMPLES);

export const check = {
  form,
  opening: Object.values(CHECK_EXAMPLES)[0],
  ask: latestOnly("check", findings.parentElement, show, fail),
};
