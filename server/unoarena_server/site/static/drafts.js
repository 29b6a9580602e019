// What was typed into the editor stays in its tab until it is handed in, so that neither a reload
// nor a sign-in that has ended can lose it.
const SENT = "sent draft";

// A browser may refuse storage, or have no room. The editor then works without drafts.
function stored(act) {
  try {
    return act(sessionStorage);
  } catch {
    return null;
  }
}

export const read = (key) => JSON.parse(stored((storage) => storage.getItem(key)));
export const drop = (key) => stored((storage) => storage.removeItem(key));
export function write(key, draft) {
  drop(key);
  stored((storage) => storage.setItem(key, JSON.stringify(draft)));
}
export const noteSent = (key) => write(SENT, key);

// The page after a form has a message only if the form took effect.
if (read(SENT) && document.getElementById("message")) drop(read(SENT));
drop(SENT);
document.getElementById("sign-out")?.addEventListener("submit", () => stored((storage) => storage.clear()));
