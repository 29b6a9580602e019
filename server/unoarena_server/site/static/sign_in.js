// An invitation's link holds its token after the #, which reaches no server. It leaves the address
// bar at once, and is sent only when a person presses the button.
const element = (id) => document.getElementById(id);
const form = element("sign-in");

function takeToken() {
  const token = location.hash.slice(1);
  if (!token.startsWith("uno")) return;
  history.replaceState(null, "", location.pathname + location.search);
  if (element("secure")) element("secure").hash = token;
  if (!form) return;
  element("invitation").value = token;
  element("paste").hidden = true;
  element("ready").hidden = false;
  form.querySelector("button").focus();
}

takeToken();
addEventListener("hashchange", takeToken);
// Behind a proxy, only the browser knows for sure how it came.
if (form && !isSecureContext && !form.hasAttribute("data-insecure")) {
  form.hidden = true;
  element("unsafe").hidden = false;
}
