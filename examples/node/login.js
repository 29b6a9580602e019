// Finds the arena and the token, as "Invitations and TLS" in docs/reference/contract.md describes.
const { credentials } = require("@grpc/grpc-js");
const { once } = require("node:events");
const http = require("node:http");
const net = require("node:net");
const tls = require("node:tls");

function read({ UNOARENA_INVITATION, UNOARENA_SERVER, UNOARENA_TOKEN }) {
  if (!UNOARENA_INVITATION) return [UNOARENA_SERVER || "127.0.0.1:50052", UNOARENA_TOKEN];
  const packed = UNOARENA_INVITATION.replace(/^.*?uno1_/s, "");
  const fields = Buffer.from(packed, "base64url").toString().split(" ");
  if (fields.length !== 2) throw new Error("The invitation is cut short or garbled. Copy it again.");
  return fields;
}

// The proxy that grpc-js takes from the environment, if it takes one for this host.
function proxyFor(host, env) {
  const variable = ["grpc_proxy", "https_proxy", "http_proxy"].find((name) => env[name]);
  const exempt = (env.no_grpc_proxy || env.no_proxy || "").split(",").filter(Boolean).some((entry) => {
    const [network, bits] = entry.split("/"), range = new net.BlockList();
    if (bits && net.isIPv4(network)) range.addSubnet(network, Number(bits));
    return host.endsWith(entry) || (net.isIPv4(host) && range.check(host));
  });
  if (exempt || !env[variable]?.startsWith("http://") || !URL.canParse(env[variable])) return null;
  return { variable, url: new URL(env[variable]) };
}

async function tunnel({ variable, url }, target) {
  const secret = Buffer.from(decodeURIComponent(`${url.username}:${url.password}`)).toString("base64");
  const headers = { host: target, ...(url.username && { "proxy-authorization": `Basic ${secret}` }) };
  try {
    const request = http.request(url.origin, { method: "CONNECT", path: target, headers }).end();
    const [{ statusCode }, socket] = await once(request, "connect");
    if (statusCode === 200) return socket;
    socket.destroy();
    throw new Error(`status ${statusCode}`);
  } catch ({ message }) {
    throw new Error(`The proxy ${url.host} failed (${message}). Check ${variable}, or add the arena to no_proxy.`);
  }
}

// This handshake only fetches the certificate. The fingerprint is what vouches for it.
async function pinned(way, sha256) {
  const socket = tls.connect({ ...way, rejectUnauthorized: false, ALPNProtocols: ["h2"] });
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
  const local = /^(localhost|127(\.\d+){3}|::1)$/.test(host);
  const proxy = local ? null : proxyFor(host, process.env);
  const found = { home: `${url.hostname}:${port}`, token, options: { "grpc.enable_http_proxy": proxy ? 1 : 0 } };
  if (pin.has("sha256")) {
    found.options["grpc.ssl_target_name_override"] = pin.get("name") ?? "unoarena";
    const way = proxy ? { socket: await tunnel(proxy, found.home) } : { host, port };
    return { ...found, credentials: credentials.createSsl(await pinned(way, pin.get("sha256"))) };
  }
  const plain = url.protocol === "grpc:" || (url.protocol === "any:" && local);
  return { ...found, credentials: plain ? credentials.createInsecure() : credentials.createSsl() };
};
