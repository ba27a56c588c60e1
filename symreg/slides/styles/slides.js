// Arrow keys, space, a presenter's clicker or a click move through the reveals. The address keeps the place.
const stops = [...document.querySelectorAll("section")].flatMap((slide) => {
  const reveals = [...slide.querySelectorAll("[data-reveal]")].map((part) => Number(part.dataset.reveal));
  return [...new Set([1, ...reveals])].map((reveal) => ({ slide, reveal }));
});
const moves = { ArrowRight: 1, ArrowDown: 1, PageDown: 1, " ": 1, ArrowLeft: -1, ArrowUp: -1, PageUp: -1, Home: -Infinity, End: Infinity };
let place = 0;

function show(wanted) {
  stops[place].slide.classList.remove("current");
  place = Math.max(0, Math.min(stops.length - 1, wanted));
  const { slide, reveal } = stops[place];
  slide.classList.add("current");
  for (const part of slide.querySelectorAll("[data-reveal]")) {
    part.classList.toggle("later", part.dataset.reveal > reveal);
    part.classList.toggle("earlier", part.dataset.reveal < reveal);
  }
  history.replaceState(null, "", `#${place + 1}`);
}

const follow = () => show((parseInt(location.hash.slice(1)) || 1) - 1);
addEventListener("hashchange", follow);
addEventListener("keydown", (event) => {
  if (event.key in moves && !event.altKey && !event.metaKey) show(place + moves[event.key]);
});
addEventListener("click", (event) => {
  if (getSelection().isCollapsed) show(place + (event.clientX < innerWidth / 4 ? -1 : 1));
});
document.body.classList.add("live");
follow();
