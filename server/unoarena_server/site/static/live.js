// A page whose <main> has data-live fetches itself again, and takes over what has changed.
// With data-live="slow" it does so less often.
//
// A refresh leaves alone the values of form controls, hidden ones too, whether a <details> is open,
// and any element with data-keep. It knows a form again by its id, or else by its action and its
// hidden fields outside data-keep. One that differs in those is another form, and replaces it.
const PAUSE = 2000;
const SLOW_PAUSE = 15000;
// The slowest page, a similarity report of the largest class, takes half a minute.
const PATIENCE = 60000;
// The sign-in has ended or the page has gone, and only a whole page can say so.
const RELOAD_ON = [401, 403, 404];
const NAMED = "[id], [data-keep], form, details, input, select, textarea, button[name]";
const READERS_ATTRIBUTES = { INPUT: ["value", "checked"], DETAILS: ["open"], DIALOG: ["open"] };
const main = document.querySelector("main");
const clock = new Intl.DateTimeFormat("en-GB", {
  day: "numeric",
  month: "short",
  year: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  timeZoneName: "short",
});

function showLocalTimes(root) {
  for (const time of root.querySelectorAll("time")) {
    time.title = time.textContent;
    time.textContent = clock.format(new Date(time.dateTime));
  }
}

function nameOf(element) {
  const given = (name) => element.getAttribute(name) ?? "";
  if (given("id")) return `${element.nodeName} #${given("id")}`;
  const words = [element.nodeName, given("data-keep"), given("action"), given("name")];
  if (element.matches("button, [type=checkbox], [type=radio], [type=hidden]")) {
    words.push(given("value"));
  } else if (element.matches("form")) {
    words.push(...[...element.querySelectorAll("[type=hidden]:not([data-keep] *)")].map(nameOf));
  }
  return words.join(" ");
}

// What a node is known by, wherever it has moved among its siblings: its name, or those within it.
function namesOf(node) {
  if (node.nodeType !== Node.ELEMENT_NODE) return [];
  return node.matches(NAMED) ? [nameOf(node)] : [...node.querySelectorAll(NAMED)].map(nameOf);
}

// For each wanted node, the old one to be made into it, if any.
function counterparts(old, wanted) {
  const [oldNames, wantedNames] = [old.map(namesOf), wanted.map(namesOf)];
  const free = new Set(old.keys());
  const best = (at) => {
    let [found, most] = [undefined, 0];
    for (const other of free) {
      if (old[other].nodeName !== wanted[at].nodeName) continue;
      if (!oldNames[other].length && !wantedNames[at].length) return [other, 0];
      const shared = oldNames[other].filter((name) => wantedNames[at].includes(name)).length;
      if (shared > most) [found, most] = [other, shared];
    }
    return [found, most];
  };
  // The surest go first, or a new row would take an old one for having fields of the same names.
  const sureness = wantedNames.map((names, at) => (names.length ? best(at)[1] : 0));
  const chosen = [];
  for (const at of [...wanted.keys()].sort((a, b) => sureness[b] - sureness[a])) {
    const [other] = best(at);
    free.delete(other);
    chosen[at] = old[other];
  }
  return chosen;
}

// Changing nodes in place keeps the focus, the scrolling, and a click that is under way.
function update(node, fresh) {
  if (node.isEqualNode(fresh)) return;
  if (node.nodeType !== Node.ELEMENT_NODE) {
    node.data = fresh.data;
    return;
  }
  if (node.hasAttribute("data-keep")) return;
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (READERS_ATTRIBUTES[node.nodeName]?.includes(name)) continue;
    if (value === null) node.removeAttribute(name);
    else if (value !== node.getAttribute(name)) node.setAttribute(name, value);
  }
  if (!node.matches("select, textarea")) updateChildren(node, [...fresh.childNodes]);
}

function updateChildren(parent, wanted) {
  const old = [...parent.childNodes];
  const kept = counterparts(old, wanted);
  old.filter((child) => !kept.includes(child)).forEach((child) => child.remove());
  let next = parent.firstChild;
  wanted.forEach((fresh, at) => {
    const child = kept[at] ?? fresh;
    // Moving an element takes the focus from it, so what stands before that one moves instead.
    if (child === next || child.contains(document.activeElement)) next = child.nextSibling;
    else parent.insertBefore(child, next);
    update(child, fresh);
  });
}

async function refresh() {
  const response = await fetch(location.href, {
    headers: { "X-Refresh": "1" },
    redirect: "manual",
    signal: AbortSignal.timeout(PATIENCE),
  });
  if (response.type === "opaqueredirect" || RELOAD_ON.includes(response.status)) {
    location.reload();
    return;
  }
  if (!response.ok) throw new Error(response.statusText);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  showLocalTimes(page);
  update(main, page.querySelector("main"));
}

// A reader who comes back to the tab does not wait for the rest of the pause.
function pause() {
  return new Promise((resolve) => {
    setTimeout(resolve, main.dataset.live === "slow" ? SLOW_PAUSE : PAUSE);
    document.onvisibilitychange = resolve;
  });
}

showLocalTimes(document);
const offline = document.getElementById("offline");
while (main.hasAttribute("data-live")) {
  await pause();
  if (!document.hidden) offline.hidden = await refresh().then(() => true, () => false);
}
