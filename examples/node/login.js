// Finds the arena and the token, as "Invitations and TLS" in docs/reference/contract.md describes.
const { credentials } = require("@grpc/grpc-js");
const { once } = require("node:events");
const tls = require("node:tls");

function read({ UNOARENA_INVITATION, UNOARENA_SERVER, UNOARENA_TOKEN }) {
  if (!UNOARENA_INVITATION) return [UNOARENA_SERVER || "127.0.0.1:50052", UNOARENA_TOKEN];
  const packed = UNOARENA_INVITATION.replace(/^.*?uno1_/s, "");
  const fields = Buffer.from(packed, "base64url").toString().split(" ");
  if (fields.length !== 2) throw new Error("The invitation is cut short or garbled. Copy it again.");
  return fields;
}

// This handshake only fetches the certificate. The fingerprint is what vouches for it.
async function pinned(host, port, sha256) {
  const socket = tls.connect({ host, port, rejectUnauthorized: false, ALPNProtocols: ["h2"] });
  await once(socket, "secureConnect");
  const certificate = socket.getPeerX509Certificate();
  socket.destroy();
  if (certificate.fingerprint256.replaceAll(":", "").toLowerCase() !== sha256) {
    throw new Error("The arena's certificate is not the one in your invitation. Ask for a new one.");
  }
  return Buffer.from(certificate.toString());
}

module.exports = async function login() {
  const [server, token] = read(process.env);
  const url = new URL(server.includes("://") ? server : `any://${server}`);
  const host = url.hostname.replace(/^\[|\]$/g, ""), port = url.port || 50051;
  const pin = new URLSearchParams(url.hash.slice(1));
  const found = { home: `${url.hostname}:${port}`, token, options: {} };
  if (pin.has("sha256")) {
    found.options["grpc.ssl_target_name_override"] = pin.get("name") ?? "unoarena";
    return { ...found, credentials: credentials.createSsl(await pinned(host, port, pin.get("sha256"))) };
  }
  const local = /^(localhost|127(\.\d+){3}|::1)$/.test(host);
  const plain = url.protocol === "grpc:" || (url.protocol === "any:" && local);
  return { ...found, credentials: plain ? credentials.createInsecure() : credentials.createSsl() };
};
