// Moving about in a text area, and changing it in a way that Ctrl+Z takes back.

export function selectLine(area, number) {
  const lines = area.value.split("\n");
  const start = lines.slice(0, number - 1).reduce((count, line) => count + line.length + 1, 0);
  // A browser scrolls to the caret when the area gets the focus, but not to a selection.
  area.blur();
  area.setSelectionRange(start, start);
  area.focus();
  area.setSelectionRange(start, start + (lines[number - 1] ?? "").length);
}

export const caretLine = (area) => area.value.slice(0, area.selectionStart).split("\n").length;

/** Type over the part that differs, and leave what is new selected. */
export function retype(area, text) {
  const old = area.value;
  const shorter = Math.min(old.length, text.length);
  let start = 0;
  let tail = 0;
  while (start < shorter && old[start] === text[start]) start += 1;
  while (tail < shorter - start && old.at(-1 - tail) === text.at(-1 - tail)) tail += 1;
  // A letter such as 𝐱 is two units long, and is replaced whole.
  if (/[\ud800-\udbff]/.test(old[start - 1] ?? "")) start -= 1;
  if (tail && /[\udc00-\udfff]/.test(old.at(-tail))) tail -= 1;
  const added = text.slice(start, text.length - tail);
  area.focus({ preventScroll: true });
  area.setSelectionRange(start, old.length - tail);
  document.execCommand(added ? "insertText" : "delete", false, added);
  area.setSelectionRange(start, start + added.length);
}
