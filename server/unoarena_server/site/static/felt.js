// Draws one step of a game on the table of felt.html. The server works out every step.
const CALLS = {
  "call-uno": "UNO!",
  challenge: "Challenge!",
  catch: "Caught you!",
  skip: "Skipped",
  "round-end": "Wins the round",
  "game-end": "Winner",
};

export const element = (id) => document.getElementById(id);

const seats = [...document.querySelectorAll(".seat")];
const faces = new Map(
  [...element("cards").content.children].map((each) => [each.dataset.card, each.firstElementChild]),
);
const card = (id) => faces.get(String(id)).cloneNode(true);
const counted = (count, word) => `${count} ${word}${count === 1 ? "" : "s"}`;

// Only the hands that change are sent.
export function withAllHands(steps) {
  let hands = {};
  for (const step of steps) hands = step.hands = { ...hands, ...step.hands };
  return steps;
}

export function showStep(step, before) {
  for (const seat of seats) showSeat(seat, step, before);
  showMiddle(step, before);
  element("sentence").textContent = step.text;
}

export function clearTable(sentence) {
  for (const part of document.querySelectorAll(".seat :is(.hand, .call), #top, #story")) {
    part.replaceChildren();
  }
  element("sentence").textContent = sentence;
}

function showSeat(seat, step, before) {
  const number = Number(seat.dataset.seat);
  const hand = step.hands[number];
  const held = [...(before?.hands[number] ?? [])];
  const cards = hand.map((id) => {
    const slot = document.createElement(seat.dataset.slot ?? "span");
    const at = held.indexOf(id);
    if (at < 0) slot.className = "new";
    else held.splice(at, 1);
    slot.dataset.card = id;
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
