// Everything typed lives in the address after the #, so a link restores it and a reload loses nothing.
import { check } from "./check.js";
import { course } from "./course.js";
import { derive } from "./derive.js";
import { byId, fieldsOf, fill } from "./forms.js";

const PANELS = course.hints ? { check } : { check, derive };
const ADDRESS_PAUSE_MS = 200; // a change of address is costly, and browsers limit how often it may happen
let current = "check";
let pauses = [];

function remember() {
  const state = new URLSearchParams({ tab: current });
  for (const [name, { form }] of Object.entries(PANELS)) {
    for (const [key, value] of Object.entries(fieldsOf(form))) state.set(`${name}.${key}`, value);
  }
  history.replaceState(null, "", `#${state}`);
}

function restore(event) {
  pauses.forEach(clearTimeout);
  const state = new URLSearchParams(location.hash.slice(1));
  for (const [name, panel] of Object.entries(PANELS)) {
    const saved = [...state].filter(([key]) => key.startsWith(`${name}.`));
    const values = Object.fromEntries(saved.map(([key, value]) => [key.slice(name.length + 1), value]));
    // On a slow connection, someone may have begun to type before this script arrived.
    const early = event ? "" : panel.form.querySelector("textarea").value;
    const own = early && { [panel.form.querySelector("textarea").name]: early };
    fill(panel.form, saved.length ? values : own || panel.opening);
    panel.outdate();
    panel.asked = false;
  }
  open(state.get("tab") === "derive" && PANELS.derive ? "derive" : "check");
}

function refresh(panel) {
  panel.asked = true;
  panel.update();
}

function open(chosen) {
  current = chosen;
  for (const name of Object.keys(PANELS)) {
    byId(name).hidden = name !== chosen;
    byId(`${name}-tab`).ariaSelected = name === chosen;
  }
  if (!PANELS[chosen].asked) refresh(PANELS[chosen]);
}

for (const [name, panel] of Object.entries(PANELS)) {
  panel.form.onsubmit = (event) => event.preventDefault();
  panel.form.oninput = () => {
    panel.outdate();
    panel.asked = false;
    pauses.forEach(clearTimeout);
    pauses = [setTimeout(remember, ADDRESS_PAUSE_MS)];
    if (panel.pause) pauses.push(setTimeout(refresh, panel.pause, panel));
    else refresh(panel);
  };
  for (const moment of ["beforereplace", "afterreplace"]) panel.form.addEventListener(moment, remember);
  byId(`${name}-tab`).onclick = () => {
    open(name);
    remember();
  };
  byId(`${name}-tab`).onkeydown = ({ key }) => {
    if (key !== "ArrowLeft" && key !== "ArrowRight") return;
    const other = byId(name === "check" ? "derive-tab" : "check-tab");
    other.focus();
    other.click();
  };
}

byId("copy-link").onclick = async ({ target }) => {
  remember();
  const copied = navigator.clipboard?.writeText(location.href) ?? Promise.reject();
  target.textContent = await copied.then(() => "Link copied", () => "Copy the address bar");
  setTimeout(() => (target.textContent = "Copy link"), 2000);
};

addEventListener("popstate", restore);
restore();
