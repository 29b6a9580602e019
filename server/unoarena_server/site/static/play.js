// A person's table. It asks for what has happened, shows that step by step, and sends the moves.
import { clearTable, element, showStep, withAllHands } from "./felt.js";

const POLL = { soon: 80, usual: 300, idle: 2000 };
const PATIENCE = 15000;
const HURRY_FROM = 60;
const LONG_PAUSES = new Set(["round-end", "score", "show"]);

const seats = [...document.querySelectorAll(".seat")];
const places = seats.map((seat) => Number(seat.dataset.seat));
const own = element("own").firstElementChild;
const ownCards = () => [...own.querySelectorAll(".hand > *")];
const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

let latest = {}; // The server's last answer.
let deal = "";
let known = 0; // How many of the game's events have come.
let waiting = []; // The steps that are yet to be shown.
let shown = null;
let showing = false;
let offered = null; // The question on the screen.
let deadline = 0;
let sent = 0; // Counts moves twice, as each sets out and as it arrives.
let sentAt = 0;
let wake = () => {};

function sitDown(news) {
  const lost = deal !== "";
  [deal, known, waiting, shown] = [news.deal, 0, [], null];
  withdraw();
  clearTable("");
  seats.forEach((seat, at) => {
    const number = (news.seat + places[at]) % seats.length;
    seat.dataset.seat = number;
    if (seat !== own) seat.querySelector(".name").textContent = news.names[number];
  });
  if (lost) element("trouble").dataset.lasting = "The arena lost your game, and has dealt a new one.";
}

function takeIn(news) {
  latest = news;
  if (news.deal && news.deal !== deal) sitDown(news);
  if (news.question) deadline = performance.now() + 1000 * news.question.seconds;
  const steps = withAllHands(news.steps ?? []);
  if (steps.length) {
    // A page that has just opened begins at the deal, or at the person's last move.
    const begin = known ? 0 : Math.max(steps.findIndex((step) => step.top !== null), lastOwn(steps));
    for (const step of steps.slice(0, begin)) tell(step);
    waiting.push(...steps.slice(begin));
    known = steps.at(-1).move;
  }
  showWaiting();
}

function lastOwn(steps) {
  return latest.state === "over" ? steps.length - 1 : steps.findLastIndex((step) => step.seat === latest.seat);
}

async function showWaiting() {
  if (showing) return;
  showing = true;
  while (waiting.length) {
    withdraw();
    const step = waiting.shift();
    showStep(step, shown);
    for (const card of ownCards()) card.disabled = true;
    tell(step);
    await sleep(document.hidden ? 0 : pauseAfter(step));
  }
  showing = false;
  settle();
}

function pauseAfter(step) {
  const pace = Number(element("pace").value);
  if (LONG_PAUSES.has(step.kind)) return 2 * pace;
  // Even before a question there is one, or a double tap would answer it unseen.
  const brief = step.seat === latest.seat || waiting.length > HURRY_FROM;
  return brief || (!waiting.length && latest.question) ? pace / 2 : pace;
}

function tell(step) {
  const [story, line] = [element("story"), document.createElement("li")];
  if (step.round !== shown?.round) story.replaceChildren();
  line.textContent = step.text;
  story.append(line);
  story.scrollTop = story.scrollHeight;
  shown = step;
}

// With every step shown, ask what is to be asked, or say how the game ended.
function settle() {
  const { state, note, question } = latest;
  if (state === "playing" && question?.move === known) return offer(question);
  withdraw();
  if (state === "playing") return;
  element("prompt").textContent = note || (shown.seat === latest.seat ? "You win!" : "The game is over.");
  if (state === "waiting" || !element("ending").hidden) return;
  element("ending").hidden = false;
  element("leave").hidden = true;
  element("replay").hidden = state !== "over";
  lead(element("ending").querySelector("a:not([hidden]), button"));
}

function offer(question) {
  if (offered?.move === question.move) return;
  withdraw();
  offered = question;
  for (const seat of seats) seat.classList.toggle("acting", seat === own);
  element("prompt").textContent = question.text;
  for (const option of question.options) {
    const cards = ownCards().filter((card) => card.dataset.card === String(option.card));
    for (const button of cards.length ? cards : [buttonFor(option)]) {
      button.disabled = false;
      button.dataset.action = option.action;
    }
  }
  element("stock").classList.toggle("ready", question.options.at(-1).action === "draw");
  lead(choices()[0]);
}

function buttonFor({ label, color }) {
  const button = document.createElement("button");
  if (color) {
    const shape = element("color").querySelector("svg").cloneNode(true);
    shape.firstElementChild.setAttribute("href", `#${color}`);
    button.className = color;
    button.append(shape);
  }
  button.append(label);
  element("options").append(button);
  return button;
}

function withdraw() {
  offered = null;
  for (const id of ["prompt", "clock", "options"]) element(id).replaceChildren();
  element("stock").classList.remove("ready");
  for (const card of ownCards()) {
    card.disabled = true;
    delete card.dataset.action;
  }
}

const choices = () => [...document.querySelectorAll("[data-action]")];

// Bring the person to what they must do, unless they are busy with another part of the page.
function lead(control) {
  if (document.activeElement !== document.body && !document.activeElement.closest(".felt")) return;
  control.focus({ preventScroll: true });
  element("question").scrollIntoView({ block: "nearest" });
}

async function send(action) {
  const body = new URLSearchParams(new FormData(element("move")));
  for (const [name, value] of Object.entries({ deal, move: offered.move, action })) body.set(name, value);
  withdraw();
  delete element("trouble").dataset.lasting;
  latest.question = null;
  sent += 1;
  // If it does not arrive, the question comes again with the next answer.
  const options = { method: "POST", body, signal: AbortSignal.timeout(PATIENCE) };
  const response = await fetch(element("move").action, options).catch(() => null);
  if (response?.status === 403) element("trouble").dataset.lasting = "This page is out of date. Reload it.";
  sent += 1;
  sentAt = performance.now();
  wake();
}

// Says how long to wait before the next one, or null if there is nothing more to come.
async function poll() {
  const before = sent;
  const address = `${element("viewer").dataset.state}?${new URLSearchParams({ deal, after: known })}`;
  const response = await fetch(address, { signal: AbortSignal.timeout(PATIENCE) });
  if ([401, 404].includes(response.status)) {
    withdraw();
    report("You are no longer signed in as the person at this table. Reload the page.");
    return null;
  }
  if (!response.ok) throw new Error(response.statusText);
  const news = await response.json();
  // An answer that crossed a move would ask its question again.
  if (sent !== before || sent % 2) return POLL.soon;
  takeIn(news);
  report(element("trouble").dataset.lasting);
  if (news.state === "over" || news.state === "closed") return null;
  if (news.question || document.hidden) return POLL.idle;
  const since = performance.now() - sentAt;
  if (news.state === "waiting" && since > PATIENCE) return POLL.idle;
  return since < 1000 ? POLL.soon : POLL.usual;
}

function report(trouble = "") {
  const notice = element("trouble");
  if (notice.textContent === trouble) return;
  notice.textContent = trouble;
  notice.hidden = !trouble;
  notice.scrollIntoView({ block: "nearest" });
}

function showClock() {
  const left = Math.max(0, Math.ceil((deadline - performance.now()) / 1000));
  element("clock").textContent = offered && left <= 60 ? `The table closes in ${left} s.` : "";
}

own.dataset.slot = "button";
element("viewer").addEventListener("click", (event) => {
  const action = event.target.closest("#stock.ready") ? "draw" : event.target.closest("[data-action]")?.dataset.action;
  if (action && offered) send(action);
});
document.addEventListener("keydown", (event) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!by || !offered || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  const all = choices();
  const at = all.indexOf(document.activeElement);
  all.at(at < 0 ? 0 : (at + by) % all.length).focus();
});
document.addEventListener("visibilitychange", () => wake());
try {
  element("pace").value = localStorage.getItem("pace") ?? element("pace").value;
  element("pace").addEventListener("change", (event) => localStorage.setItem("pace", event.target.value));
} catch {
  // A browser that blocks storage throws; the pace then lasts for one page.
}
setInterval(showClock, 500);

for (let pause = 0; pause !== null; ) {
  await Promise.race([sleep(pause), new Promise((resolve) => (wake = resolve))]);
  pause = await poll().catch(() => {
    report("The arena is not answering. Your game is kept, and goes on when it does.");
    return POLL.idle;
  });
}
