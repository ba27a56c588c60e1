// Everything typed lives in the address after the #, so a link restores it and a reload loses nothing.
import { check } from "./check.js";
import { derive } from "./derive.js";
import { byId, fieldsOf, fill } from "./forms.js";

const PANELS = { check, derive };
const TYPING_PAUSE_MS = 120;
let current = "check";

function remember() {
  const state = new URLSearchParams({ tab: current });
  for (const [name, { form }] of Object.entries(PANELS)) {
    for (const [key, value] of Object.entries(fieldsOf(form))) state.set(`${name}.${key}`, value);
  }
  try {
    history.replaceState(null, "", `#${state}`);
  } catch {
    // Safari limits how often the address may change; it is set again at the next pause.
  }
}

function restore() {
  const state = new URLSearchParams(location.hash.slice(1));
  for (const [name, panel] of Object.entries(PANELS)) {
    const saved = [...state].filter(([key]) => key.startsWith(`${name}.`));
    const values = Object.fromEntries(saved.map(([key, value]) => [key.slice(name.length + 1), value]));
    fill(panel.form, saved.length ? values : panel.opening);
    panel.asked = false;
  }
  open(state.get("tab") === "derive" ? "derive" : "check");
}

function refresh(panel) {
  panel.asked = true;
  panel.ask(fieldsOf(panel.form));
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
  let pause;
  panel.form.onsubmit = (event) => event.preventDefault();
  panel.form.oninput = () => {
    remember();
    clearTimeout(pause);
    pause = setTimeout(() => {
      remember();
      refresh(panel);
    }, TYPING_PAUSE_MS);
  };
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
  const copied = navigator.clipboard.writeText(location.href);
  target.textContent = await copied.then(() => "Link copied", () => "Copy the address bar");
  setTimeout(() => (target.textContent = "Copy link"), 2000);
};

addEventListener("hashchange", restore);
restore();
