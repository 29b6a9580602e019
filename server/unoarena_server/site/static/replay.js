// The replay viewer. The server works out every step; this only shows them.
const STEP_MILLISECONDS = 900;
const CALLS = {
  "call-uno": "UNO!",
  challenge: "Challenge!",
  catch: "Caught you!",
  skip: "Skipped",
  "round-end": "Wins the round",
  "game-end": "Winner",
};

const element = (id) => document.getElementById(id);
const seats = [...document.querySelectorAll(".seat")];
const faces = new Map(
  [...element("cards").content.children].map((each) => [each.dataset.card, each.firstElementChild]),
);
const card = (id) => faces.get(String(id)).cloneNode(true);
const counted = (count, word) => `${count} ${word}${count === 1 ? "" : "s"}`;

let steps = [];
let index = 0;
let storyRound = null;
let timer = null;
let addressTimer = null;

async function load(move) {
  const seat = element("seat").value;
  const response = await fetch(`${element("viewer").dataset.steps}?seat=${seat}`);
  if (!response.ok) throw new Error(response.statusText);
  const loaded = await response.json();
  if (seat !== element("seat").value) return;
  // Only the hands that change are sent.
  let hands = {};
  for (const step of loaded) hands = step.hands = { ...hands, ...step.hands };
  steps = loaded;
  storyRound = null;
  element("scrub").max = steps.length - 1;
  // Unless a move is asked for, begin with the cards dealt.
  const found = steps.findIndex((step) => (move ? step.move >= move : step.top !== null));
  show(found < 0 ? steps.length - 1 : found);
}

function open(move) {
  load(move).catch(() => {
    element("sentence").textContent = "The game could not be loaded. Try again in a moment.";
  });
}

function address(step) {
  const seat = element("seat").value;
  return `?move=${step.move}${seat && `&seat=${seat}`}`;
}

function show(wanted) {
  if (!steps.length) return;
  index = Math.max(0, Math.min(steps.length - 1, wanted));
  const step = steps[index];
  const before = steps[index - 1];
  for (const seat of seats) showSeat(seat, step, before);
  showMiddle(step, before);
  showStory(step);
  element("sentence").textContent = step.text;
  element("scrub").value = index;
  element("scrub").setAttribute("aria-valuetext", `Move ${step.move}`);
  element("move").textContent = `Move ${step.move} of ${steps.at(-1).move}`;
  element("move").href = address(step);
  // Browsers limit how often the address may change.
  clearTimeout(addressTimer);
  addressTimer = setTimeout(() => history.replaceState(null, "", address(step)), 300);
}

function showSeat(seat, step, before) {
  const number = Number(seat.dataset.seat);
  const hand = step.hands[number];
  const held = [...(before?.hands[number] ?? [])];
  const cards = hand.map((id) => {
    const slot = document.createElement("span");
    const at = held.indexOf(id);
    if (at < 0) slot.className = "new";
    else held.splice(at, 1);
    slot.append(card(id));
    return slot;
  });
  const acting = step.seat === number;
  seat.querySelector(".hand").replaceChildren(...cards);
  seat.classList.toggle("acting", acting);
  seat.querySelector(".count").textContent = step.left.includes(number)
    ? "forfeited"
    : counted(hand.length, "card");
  seat.querySelector(".call").textContent = (acting && CALLS[step.kind]) || "";
  const score = seat.querySelector(".score");
  if (score) score.textContent = counted(step.scores[number], "point");
}

function showMiddle(step, before) {
  element("top").replaceChildren(...(step.top === null ? [] : [card(step.top)]));
  element("top").className = step.kind === "play" || step.top !== before?.top ? "new" : "";
  element("pile").textContent = `${step.pile} to draw`;
  const color = element("color");
  color.className = step.color ?? "";
  color.querySelector("use").setAttribute("href", `#${step.color ?? "wild"}`);
  color.querySelector("span").textContent = step.color ?? "no colour";
  const clockwise = step.direction > 0;
  element("direction").className = clockwise ? "" : "mirrored";
  element("direction").querySelector("span").textContent = clockwise ? "clockwise" : "anticlockwise";
}

function showStory(step) {
  const story = element("story");
  if (storyRound !== step.round) {
    storyRound = step.round;
    const lines = steps.flatMap((each, at) => (each.round === step.round ? [line(each, at)] : []));
    story.replaceChildren(...lines);
  }
  story.querySelector("[aria-current]")?.removeAttribute("aria-current");
  const current = story.querySelector(`[data-index="${index}"]`);
  current.setAttribute("aria-current", "step");
  story.scrollTop = current.offsetTop - story.clientHeight / 2;
}

function line(step, at) {
  const [item, link, number] = ["li", "a", "small"].map((tag) => document.createElement(tag));
  number.textContent = step.move;
  link.append(number, step.text);
  link.href = address(step);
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
element("seat").addEventListener("change", () => open(steps[index]?.move));
element("story").addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  goTo(Number(link.dataset.index));
});
document.addEventListener("keydown", (event) => {
  const taken = event.target.matches(event.key === " " ? "button, select" : "select");
  if (!KEYS[event.key] || taken || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  actions[KEYS[event.key]]();
});

open(Number(new URLSearchParams(location.search).get("move")));
