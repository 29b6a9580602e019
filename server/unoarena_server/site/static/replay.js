// The replay viewer: stepping through a finished game, with all hands open or from one seat.
import { clearTable, element, showStep, withAllHands } from "./felt.js";
import { followGraph, linkGraph, openGraph } from "./graph.js";

const STEP_MILLISECONDS = 900;
// Browsers limit how often the address may change.
const ADDRESS_MILLISECONDS = 350;
// The parts of the page, outside the viewer, that depend on the seat.
const BY_SEAT = ["record", "neighbours"];

let steps = [];
let index = 0;
let move = Number(new URLSearchParams(location.search).get("move"));
let pageSeat = element("seat").value;
let lines = [];
let storyRound = null;
let timer = null;
let addressTimer = null;

async function fetched(address, seat) {
  const response = await fetch(`${address}?seat=${seat}`);
  if (!response.ok) throw new Error(response.statusText);
  return response;
}

async function load(seat) {
  const { steps: stepsAddress, page: pageAddress } = element("viewer").dataset;
  const [loaded, page] = await Promise.all([
    fetched(stepsAddress, seat).then((response) => response.json()),
    seat !== pageSeat && fetched(pageAddress, seat).then((response) => response.text()),
  ]);
  if (seat !== element("seat").value) return;
  const parts = page ? new DOMParser().parseFromString(page, "text/html") : document;
  for (const id of BY_SEAT) {
    if (page) element(id).replaceWith(parts.getElementById(id));
    element(id).hidden = false;
  }
  pageSeat = seat;
  steps = withAllHands(loaded);
  storyRound = null;
  element("scrub").max = steps.length - 1;
  // Unless a move is asked for, begin with the cards dealt.
  const found = steps.findIndex((step) => (move ? step.move >= move : step.top !== null));
  show(found < 0 ? steps.length - 1 : found);
}

function open() {
  const seat = element("seat").value;
  // Nothing of the view before may stand under this one's name, even if it never loads.
  setPlaying(false);
  steps = [];
  clearTable("");
  openGraph(seat);
  for (const id of BY_SEAT) element(id).hidden = seat !== pageSeat;
  load(seat).catch(() => {
    if (seat !== element("seat").value) return;
    updateAddress();
    clearTable("The game could not be loaded. Reload the page in a moment.");
  });
}

function address(at) {
  const seat = element("seat").value;
  return `?move=${at}${seat && `&seat=${seat}`}`;
}

// At once, or if it has only just changed, as soon as it may again.
function updateAddress() {
  if (addressTimer !== null || location.search === address(move)) return;
  history.replaceState(null, "", address(move));
  addressTimer = setTimeout(() => {
    addressTimer = null;
    updateAddress();
  }, ADDRESS_MILLISECONDS);
}

function show(wanted) {
  if (!steps.length) return;
  index = Math.max(0, Math.min(steps.length - 1, wanted));
  const step = steps[index];
  move = step.move;
  showStep(step, steps[index - 1]);
  showStory(step);
  followGraph(move);
  element("scrub").value = index;
  element("scrub").setAttribute("aria-valuetext", `Move ${move}`);
  element("move").textContent = `Move ${move} of ${steps.at(-1).move}`;
  element("move").href = address(move);
  updateAddress();
}

function showStory(step) {
  const story = element("story");
  if (storyRound !== step.round) {
    storyRound = step.round;
    lines = steps.flatMap((each, at) => (each.round === step.round ? [line(each, at)] : []));
    story.replaceChildren();
  }
  // What a hand plays later tells what it holds now, so a seat gets only the moves so far.
  const first = Number(lines[0].firstChild.dataset.index);
  const count = pageSeat ? index - first + 1 : lines.length;
  for (const later of [...story.children].slice(count)) later.remove();
  story.append(...lines.slice(story.children.length, count));
  for (const each of lines) each.firstChild.removeAttribute("aria-current");
  const current = lines[index - first].firstChild;
  current.setAttribute("aria-current", "step");
  story.scrollTop = current.offsetTop - story.clientHeight / 2;
}

function line(step, at) {
  const [item, link, number] = ["li", "a", "small"].map((tag) => document.createElement(tag));
  number.textContent = step.move;
  link.append(number, step.text);
  link.href = address(step.move);
  link.dataset.index = at;
  // The arrow keys reach every move, so Tab need not stop at each.
  link.tabIndex = -1;
  item.append(link);
  return item;
}

function setPlaying(playing) {
  clearTimeout(timer);
  timer = playing ? setTimeout(advance, STEP_MILLISECONDS / element("speed").value) : null;
  element("play").setAttribute("aria-label", playing ? "Pause" : "Play");
  element("play").querySelector("use").setAttribute("href", playing ? "#pause" : "#go");
  element("sentence").setAttribute("aria-live", playing ? "off" : "polite");
}

function advance() {
  show(index + 1);
  setPlaying(index < steps.length - 1);
}

function goTo(wanted) {
  setPlaying(false);
  show(wanted);
}

const actions = {
  first: () => goTo(0),
  back: () => goTo(index - 1),
  forward: () => goTo(index + 1),
  last: () => goTo(Infinity),
  play() {
    if (timer === null && index === steps.length - 1) show(0);
    setPlaying(timer === null);
  },
};
const KEYS = { Home: "first", ArrowLeft: "back", ArrowRight: "forward", End: "last", " ": "play" };

for (const [id, action] of Object.entries(actions)) element(id).addEventListener("click", action);
element("scrub").addEventListener("input", (event) => goTo(Number(event.target.value)));
element("seat").addEventListener("change", open);
linkGraph((wanted) => goTo(steps.findIndex((step) => step.move >= Math.min(wanted, steps.at(-1).move))));
element("story").addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  goTo(Number(link.dataset.index));
});
document.addEventListener("keydown", (event) => {
  // A list of choices keeps the space bar and the up and down arrows, which are enough to work it.
  const taken = event.key === " " && event.target.matches("button, select");
  if (!KEYS[event.key] || taken || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  actions[KEYS[event.key]]();
});

open();
