// Under a replay's table: each seat's chance of winning, with lucky cards and costly decisions.
import { element } from "./felt.js";

const SVG = "http://www.w3.org/2000/svg";
const RETRY_MILLISECONDS = 700;

const legend = [...element("chances").children];
const names = legend.map((each) => each.dataset.name);
const percent = (chance) => `${Math.round(100 * chance)}%`;
const points = (wins) => `${wins < 0 ? "−" : "+"}${Math.round(100 * Math.abs(wins))}`;

let view = null;
let move = 0;

// The arena answers 202 while it is busy, or is starting its analyst.
async function fetched(address, own) {
  while (view === own) {
    const response = await fetch(`${address}?seat=${own.seat}`);
    if (response.status === 200) return response.json();
    if (response.status !== 202) throw new Error(response.statusText);
    await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
  }
  return null;
}

export async function openGraph(seat) {
  const own = (view = { seat, story: null, marks: [] });
  for (const id of ["bands", "dots", "marks"]) element(id).replaceChildren();
  for (const each of legend) each.lastElementChild.textContent = "";
  element("cursor").setAttribute("visibility", "hidden");
  element("moral").textContent = "Working out the chances…";
  const { story, mistakes } = element("graph").dataset;
  try {
    own.story = await fetched(story, own);
    if (view !== own) return;
    drawBands(own.story.moments);
    addMarks(own.story.swings.map(luckMark));
    const found = await fetched(mistakes, own);
    if (view === own) addMarks(found.map(costMark));
  } catch {
    if (view === own && !own.story) element("moral").textContent = "This game has no graph.";
  }
}

const lastMove = () => view.story.moments.at(-1).move;
const across = (at) => (100 * at) / lastMove();
const chancesAt = (at) => view.story.moments.findLast((each) => each.move <= at).chances;
const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);

function shape(tag, attributes) {
  const made = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

// Seat 0 is at the bottom, as at the table, and each band's height is its seat's chance.
function drawBands(moments) {
  // A chance holds until the move that changes it, so the line gives nothing away early.
  const all = moments.flatMap((each, at) => (at ? [{ ...moments[at - 1], move: each.move - 1 }, each] : [each]));
  const edge = (seats) =>
    all.map((each) => `${across(each.move)},${100 - 100 * sum(each.chances.slice(0, seats))}`);
  const bands = names.map((_, seat) =>
    shape("polygon", { class: `player${seat}`, points: [...edge(seat + 1), ...edge(seat).reverse()].join(" ") }),
  );
  const lines = names.slice(1).map((_, seat) => shape("polyline", { points: edge(seat + 1).join(" ") }));
  element("bands").replaceChildren(...bands, ...lines);
}

function luckMark({ last_move: at, seat, luck, text }) {
  const title = `${luck > 0 ? "Lucky" : "Unlucky"} for ${names[seat]}, ${points(luck)}`;
  return { kind: "luck", at, seat, title, text };
}

// It leads to the position before the decision.
function costMark({ move: at, seat, played, better, cost }) {
  const title = `Costly for ${names[seat]}, ${points(-cost)}`;
  return { kind: "cost", at, seat, title, text: `It chose “${played}”. The judge prefers “${better}”.` };
}

function addMarks(marks) {
  for (const mark of marks) {
    const address = `?move=${mark.at}${view.seat && `&seat=${view.seat}`}`;
    const height = sum(chancesAt(mark.at).slice(0, Math.min(mark.seat + 1, names.length - 1)));
    mark.dot = shape("a", { href: address, class: mark.kind, tabindex: -1, "data-move": mark.at });
    const place = shape("svg", { x: `${across(mark.at)}%`, y: `${100 - 100 * height}%` });
    const title = shape("title", {});
    title.textContent = `${mark.title}. ${mark.text}`;
    place.append(mark.kind === "luck" ? shape("circle", { r: 6 }) : shape("path", { d: "M0-8 8 0 0 8-8 0z" }));
    mark.dot.append(title, place);

    const [item, link, heading] = ["li", "a", "b"].map((tag) => document.createElement(tag));
    heading.textContent = `${mark.title}.`;
    link.append(heading, ` ${mark.text}`);
    Object.assign(link, { href: address, className: mark.kind });
    link.dataset.move = mark.at;
    item.append(link);
    mark.item = item;
  }
  view.marks = [...view.marks, ...marks].sort((one, other) => one.at - other.at);
  element("dots").replaceChildren(...view.marks.map((mark) => mark.dot));
  element("marks").replaceChildren(...view.marks.map((mark) => mark.item));
  followGraph(move);
}

// A seat is shown nothing of what is yet to happen.
export function followGraph(at) {
  move = at;
  if (!view?.story) return;
  const shown = view.seat ? move : lastMove();
  element("so-far").setAttribute("width", across(shown));
  element("cursor").setAttribute("x", `${across(move)}%`);
  element("cursor").setAttribute("visibility", "visible");
  for (const mark of view.marks) {
    mark.item.hidden = mark.at > shown;
    mark.dot.setAttribute("display", mark.at > shown ? "none" : "inline");
  }
  chancesAt(move).forEach((chance, seat) => (legend[seat].lastElementChild.textContent = percent(chance)));
  element("moral").textContent = shown < lastMove() ? "" : moral();
}

function moral() {
  const { luck, moments, measured_moves: measured } = view.story;
  if (!measured) return "No luck is counted in this game, since its deck was stacked.";
  const partly = measured < lastMove() ? ` Luck is counted only as far as move ${measured}.` : "";
  const winner = moments.at(-1).chances.indexOf(1);
  if (view.seat) {
    return `As far as ${names[view.seat]} could see, its own deal and draws were worth ${points(luck[0])} points of its chance.${partly}`;
  }
  const gained = 1 - 1 / names.length;
  const [cards, play] = [luck[winner], gained - luck[winner]].map(points);
  const share = luck[winner] / gained;
  const verdict = share > 0.995 ? "The cards were all of it." : share < 0.005 ? "The cards were against it." : `The cards were ${percent(share)} of it.`;
  return `${names[winner]} won, which is ${Math.round(100 * gained)} points above an even chance: ${cards} from the cards and ${play} from the play. ${verdict}${partly}`;
}

// `goTo` takes a move's number.
export function linkGraph(goTo) {
  element("graph").addEventListener("click", (event) => {
    if (!view?.story || event.ctrlKey || event.metaKey || event.shiftKey) return;
    const [link, plot] = [event.target.closest("[data-move]"), event.target.closest("#plot")];
    if (!link && !plot) return;
    event.preventDefault();
    const box = element("plot").getBoundingClientRect();
    goTo(link ? Number(link.dataset.move) : (lastMove() * (event.clientX - box.left)) / box.width);
  });
}
