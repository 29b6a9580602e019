// A new line keeps the indentation, and leaving the page with changes asks first.
const form = document.getElementById("editor");
let changed = false;

form.addEventListener("keydown", (event) => {
  const box = event.target;
  if (event.key !== "Enter" || !box.matches("textarea") || event.isComposing) return;
  event.preventDefault();
  const line = box.value.slice(0, box.selectionStart).split("\n").at(-1);
  const deeper = /[:{]\s*$/.test(line) ? "    " : "";
  // Unlike setRangeText, this can be undone.
  document.execCommand("insertText", false, `\n${line.match(/^\s*/)[0]}${deeper}`);
});
form.addEventListener("input", (event) => (changed ||= event.target.matches("textarea")));
form.addEventListener("submit", () => (changed = false));
addEventListener("beforeunload", (event) => changed && event.preventDefault());
