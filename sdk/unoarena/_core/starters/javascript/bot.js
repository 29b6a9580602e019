// Your bot. uno.js says what a View holds.
// Standard output carries the answers, so debug with console.error.
const { COLORS, answerEveryLine } = require("./uno.js");

/** @typedef {import("./uno.js").View} View */

/** The first of the items with the highest score. */
function best(items, score) {
  return items.reduce((kept, item) => (score(item) > score(kept) ? item : kept));
}

/** @param {View} view */
function held(view, color) {
  return view.hand.filter((card) => card.color === color).length;
}

/** Returns one of view.playable, or null to draw. @param {View} view */
function play(view) {
  // A wild always fits, so keep it for when nothing else does.
  return best(view.playable, (card) => (card.isWild ? 0 : held(view, card.color)));
}

/** @param {View} view */
function chooseColor(view) {
  return best(COLORS, (color) => held(view, color));
}

/** @param {View} view */
function chooseTarget(view) {
  return best(view.opponents, (seat) => -view.hand_sizes[seat]);
}

/** Returns one of view.legal_actions. The last draws, passes or accepts. @param {View} view */
function decide(view) {
  const first = view.legal_actions[0];
  const passive = view.legal_actions.at(-1);
  if (view.playable.length > 0) {
    const card = play(view);
    return card ? `play ${card.name}` : passive;
  }
  if (first === "call-uno" || first === "catch") return first;
  if (first.startsWith("color ")) return `color ${chooseColor(view)}`;
  if (first.startsWith("target ")) return `target ${chooseTarget(view)}`;
  return passive; // It never challenges a Wild Draw Four.
}

answerEveryLine(decide);
