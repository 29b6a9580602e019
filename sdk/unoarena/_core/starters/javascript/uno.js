// Reads each line of JSON into a View, and prints the answer. You need not change this file.
const readline = require("node:readline");

const COLORS = ["red", "yellow", "green", "blue"];

/**
 * @typedef {object} Card
 * @property {string} name Such as "red-5" or "wild-draw-four".
 * @property {?string} color null for a wild.
 * @property {string} symbol Such as "5" or "skip", and a wild's whole name.
 * @property {boolean} isWild
 */

/**
 * What does not apply, or is hidden, is missing.
 * @typedef {object} Event
 * @property {string} kind Such as "play", "draw" or "color".
 * @property {number} [seat]
 * @property {Card} [card]
 * @property {string} [color]
 * @property {number} [target]
 * @property {number} [amount]
 */

/**
 * One decision.
 * @typedef {object} View
 * @property {number} game Many games go on at once. Keep what you remember under this number.
 * @property {number} seat
 * @property {number} seed
 * @property {string} variant
 * @property {string} scoring
 * @property {number} target
 * @property {string[]} legal_actions
 * @property {Card[]} playable
 * @property {Card[]} hand
 * @property {Card} top
 * @property {?string} color The colour to match.
 * @property {number} direction
 * @property {number[]} hand_sizes By seat.
 * @property {number[]} opponents Their seats, the next player first.
 * @property {number[]} scores By seat.
 * @property {number} draw_pile_size
 * @property {number} penalty
 * @property {number} time_allowed
 * @property {Event[]} events Since this game's last decision.
 * @property {number[]} ended Games that you may forget.
 * @property {Card[]} discards Empty unless bot.toml includes it.
 * @property {Card[]} unseen Empty unless bot.toml includes it.
 */

/** @returns {Card} */
function toCard(name) {
  if (name.startsWith("wild")) return { name, color: null, symbol: name, isWild: true };
  const dash = name.indexOf("-");
  return { name, color: name.slice(0, dash), symbol: name.slice(dash + 1), isWild: false };
}

/** @param {(view: View) => string} decide */
function answerEveryLine(decide) {
  readline.createInterface({ input: process.stdin }).on("line", (line) => {
    const view = JSON.parse(line);
    for (const list of ["playable", "hand", "discards", "unseen"]) {
      view[list] = (view[list] ?? []).map(toCard);
    }
    view.top = toCard(view.top);
    for (const event of view.events) if (event.card) event.card = toCard(event.card);
    console.log(decide(view));
  });
}

module.exports = { COLORS, answerEveryLine };
