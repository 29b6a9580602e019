// A new line keeps the indentation, a draft comes back, and leaving with changes asks first.
import * as drafts from "./drafts.js";

const form = document.getElementById("editor");
const restored = document.getElementById("restored");
const fields = [form.elements.name, ...form.querySelectorAll("textarea")];
const key = `draft ${form.dataset.account} ${location.pathname}${location.search}`;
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
form.addEventListener("input", (event) => {
  changed ||= event.target.matches("textarea");
  if (changed) drafts.write(key, Object.fromEntries(fields.map((each) => [each.name, each.value])));
});
form.addEventListener("submit", () => {
  changed = false;
  drafts.noteSent(key);
});
restored.querySelector("button").addEventListener("click", () => {
  drafts.drop(key);
  form.reset();
  restored.hidden = true;
  changed = false;
});
addEventListener("beforeunload", (event) => changed && event.preventDefault());

const draft = drafts.read(key);
changed = Boolean(draft);
for (const field of fields) {
  if (draft?.[field.name] === undefined || draft[field.name] === field.value) continue;
  field.value = draft[field.name];
  restored.hidden = false;
}
