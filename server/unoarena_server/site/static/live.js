// A page whose <main> has data-live fetches itself again, and takes over what has changed.
const PAUSE = 2000;
const PATIENCE = 15000;
const main = document.querySelector("main");
const clock = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });

function showLocalTimes(root) {
  for (const time of root.querySelectorAll("time")) {
    time.title = time.textContent;
    time.textContent = clock.format(new Date(time.dateTime));
  }
}

// Changing nodes in place keeps the focus, the scrolling, and a click that is under way.
function update(node, fresh) {
  if (node.isEqualNode(fresh)) return;
  if (node.nodeName !== fresh.nodeName || node.nodeType !== Node.ELEMENT_NODE) {
    node.replaceWith(fresh);
    return;
  }
  for (const name of node.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  const [old, wanted] = [[...node.childNodes], [...fresh.childNodes]];
  wanted.forEach((child, at) => (old[at] ? update(old[at], child) : node.append(child)));
  old.slice(wanted.length).forEach((child) => child.remove());
}

async function refresh() {
  const options = { headers: { "X-Refresh": "1" }, signal: AbortSignal.timeout(PATIENCE) };
  const response = await fetch(location.href, options);
  if (!response.ok) throw new Error(response.statusText);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  showLocalTimes(page);
  update(main, page.querySelector("main"));
}

showLocalTimes(document);
const offline = document.getElementById("offline");
while (main.hasAttribute("data-live")) {
  await new Promise((resolve) => setTimeout(resolve, PAUSE));
  if (!document.hidden) offline.hidden = await refresh().then(() => true, () => false);
}
