// A whole bot from play.proto alone. It knows no rules, so it plays any variant.
const grpc = require("@grpc/grpc-js");
const login = require("./login.js");
const source = require("node:fs").readFileSync(__filename);
const { createHash, randomInt } = require("node:crypto");
const fingerprint = createHash("sha256").update(source).digest("hex");
const proto = process.env.UNOARENA_PROTO ?? `${__dirname}/../../proto/unoarena/v1/play.proto`;
const contract = require("@grpc/proto-loader").loadSync(proto, { longs: String, defaults: true });
const { PlayService } = grpc.loadPackageDefinition(contract).unoarena.v1;

const hello = { bot: process.argv[2] ?? "node", fingerprint, process: randomInt(1, 2 ** 48), understands: {} };
const refusals = ["UNAUTHENTICATED", "PERMISSION_DENIED", "INVALID_ARGUMENT", "FAILED_PRECONDITION"];
let arbiters = [];

// Returns an index into decision.legalActions: stay in the colour held most, and save the wilds.
function choose(decision, { actions, cards }) {
  const held = (color) => decision.hand.filter((id) => cards[id].color === color).length;
  const worth = [...decision.legalActions].map((id) => {
    const [verb, what] = actions[id].split(" ");
    if (verb === "color") return held(what);
    if (verb === "target") return -decision.handSizes[what];
    if (verb !== "play") return ["call-uno", "catch", "accept"].includes(verb) ? 0.5 : 0;
    const { color } = cards.find((card) => card.name === what);
    return color ? 1 + held(color) : 1;
  });
  return worth.indexOf(Math.max(...worth));
}

function play(arena, address, failures = 0) {
  const options = { ...arena.options, "grpc.use_local_subchannel_pool": 1 };
  const client = new PlayService(address, arena.credentials, options);
  const metadata = new grpc.Metadata();
  metadata.set("authorization", `Bearer ${arena.token}`);
  const stream = client.play(metadata);
  const catalogues = new Map(), games = new Map();
  let redirect;
  stream.write({ hello });
  stream.on("data", (batch) => {
    if (batch.welcome) {
      console.log(`Connected to ${address} as ${batch.welcome.bot}@${batch.welcome.version}.`);
      [hello.reconnecting, arbiters, failures] = [true, batch.welcome.arbiters, 0];
    }
    for (const catalogue of batch.catalogues) catalogues.set(catalogue.key, catalogue);
    for (const start of batch.starts) games.set(start.game, catalogues.get(start.variant));
    for (const strike of batch.strikes) console.error(`Strike: ${strike.message}`);
    const choices = batch.decisions.map((decision) => choose(decision, games.get(decision.game)));
    if (choices.length) stream.write({ decisionIds: batch.decisions.map(({ id }) => id), choices });
    for (const end of batch.ends) games.delete(end.game);
    if ((redirect = batch.redirect?.address)) stream.cancel();
  });
  stream.on("error", () => {}); // The status below says why.
  stream.on("status", ({ code, details }) => setImmediate(() => {
    client.close();
    if (redirect) return play(arena, redirect);
    if (failures === 0) console.error(`No stream to ${address}: ${details}`);
    if (refusals.includes(grpc.status[code])) process.exit(1);
    // Unfinished games wait where they were, so that arbiter is tried first.
    const next = failures < 2 ? address : [arena.home, ...arbiters][failures % (arbiters.length + 1)];
    setTimeout(play, 500, arena, next, failures + 1);
  }));
}

login().then((arena) => play(arena, arena.home)).catch((error) => {
  console.error(`Cannot log in: ${error.message}`);
  process.exit(1);
});
