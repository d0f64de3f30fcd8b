// The approvals page. Whatever comes from the server is set with textContent, never as markup.

/**
 * @typedef {object} Item
 * @property {string} id
 * @property {"open" | "approved" | "rejected"} state
 * @property {string} caller
 * @property {string} tool
 * @property {string} summary
 * @property {string} request
 * @property {string} created
 * @property {string} expires
 * @property {string[]} [reasons]
 * @property {{field: string, before: string, after: string}[]} [changes]
 * @property {boolean} [own]
 * @property {string} [decided]
 * @property {string} [decided_by]
 * @property {string} [note]
 */

const pollMilliseconds = 2000;
// A card that has just appeared or moved may lie under a pointer that was aimed at another.
const settleMilliseconds = 600;
const longestWrapped = 20000;

/** The waiting requests by id. @type {Map<string, {item: Item, card: HTMLElement}>} */
const waiting = new Map();
/** The entity tag of each list as it is shown. @type {Map<string, string>} */
const tags = new Map();
let movedAt = 0;

/**
 * @param {string} selector
 * @param {ParentNode} within
 * @returns {HTMLElement}
 */
function find(selector, within = document) {
  return /** @type {HTMLElement} */ (within.querySelector(selector));
}

/**
 * @param {string} selector
 * @param {ParentNode} within
 */
function findInput(selector, within = document) {
  return /** @type {HTMLInputElement} */ (find(selector, within));
}

/** @param {string} selector */
function fromTemplate(selector) {
  const template = /** @type {HTMLTemplateElement} */ (find(selector));
  return /** @type {HTMLElement} */ (find("li", template.content).cloneNode(true));
}

/**
 * @param {string} tag
 * @param {string} text
 */
function element(tag, text) {
  const made = document.createElement(tag);
  made.textContent = text;
  return made;
}

/**
 * Shows a request so that lines break between the parts of a URL or of JSON, not inside an id.
 * @param {HTMLElement} box
 * @param {string} request
 */
function showRequest(box, request) {
  if (box.textContent === request) return;
  const parts = request.length < longestWrapped ? request.split(/(?<=[/&,?])/) : [request];
  box.replaceChildren(...parts.flatMap((part) => [part, document.createElement("wbr")]));
}

/** @param {string} caller */
function nameOf(caller) {
  return caller.replace(/^key:/, "");
}

/** @param {string} text */
function showProblem(text) {
  find("#problem").textContent = text;
  find("#problem").hidden = text === "";
}

/** @param {string} time */
function relative(time) {
  const minutes = Math.round((Date.parse(time) - Date.now()) / 60000);
  const format = new Intl.RelativeTimeFormat("en", { style: "short" });
  if (minutes === 0) return "just now";
  return Math.abs(minutes) < 90 ? format.format(minutes, "minute") : format.format(Math.round(minutes / 60), "hour");
}

/** @param {Item} item */
function titleOf(item) {
  return item.summary || item.tool;
}

// Signing in. A key is kept for this tab only. A session from a ticket is shared with the page's
// other tabs, so that the link in the agent's answer opens signed in.

function credential() {
  return sessionStorage.getItem("key") ?? localStorage.getItem("session");
}

async function redeemTicket() {
  const ticket = new URLSearchParams(location.hash.slice(1)).get("ticket");
  if (ticket === null) return;
  history.replaceState(null, "", location.pathname);
  const response = await fetch("approvals/session", { method: "POST", headers: { Authorization: `Bearer ${ticket}` } });
  const answer = await response.json();
  if (response.ok) localStorage.setItem("session", answer.session);
  else if (credential() === null) showProblem(answer.error);
}

/** @param {string} provider The address at which to sign in, or "". */
function showSignIn(provider) {
  sessionStorage.removeItem("key");
  localStorage.removeItem("session");
  tags.clear();
  find("#queue").hidden = true;
  find("#sign-out").hidden = true;
  find("#sign-in").hidden = false;
  find("#connection").textContent = "";
  find("#provider").hidden = !provider;
  find("#provider").setAttribute("href", provider);
  find(provider ? "#provider" : "#key").focus();
}

/**
 * @param {string} path
 * @param {RequestInit} options
 */
function send(path, options) {
  const headers = new Headers(options.headers);
  headers.set("Accept", "application/json");
  if (credential() !== null) headers.set("Authorization", `Bearer ${credential()}`);
  return fetch(path, { ...options, headers });
}

// The lists.

/**
 * Fetches a list, and shows it if it has changed.
 * @param {string} path
 * @param {(items: Item[]) => void} show
 * @returns {Promise<boolean>} Whether the person is signed in.
 */
async function refreshList(path, show) {
  const response = await send(path, { headers: { "If-None-Match": tags.get(path) ?? "" } });
  if (response.status === 304) return true;
  const answer = await response.json();
  if (response.status === 401 || response.status === 403) {
    if (credential() !== null) showProblem(`You are not signed in: ${answer.error}.`);
    showSignIn(answer.sign_in ?? "");
    return false;
  }
  if (!response.ok) throw new Error(answer.error);
  tags.set(path, response.headers.get("ETag") ?? "");
  show(answer);
  return true;
}

async function refresh() {
  const connection = find("#connection");
  try {
    if (!(await refreshList("approvals", showWaiting))) return;
    await refreshList("approvals/recent", showRecent);
  } catch {
    connection.textContent = "Reconnecting…";
    connection.className = "";
    return;
  }
  connection.textContent = "Live";
  connection.className = "live";
  find("#sign-in").hidden = true;
  find("#queue").hidden = false;
  find("#sign-out").hidden = false;
  for (const { item, card } of waiting.values()) {
    find(".times", card).textContent = `${relative(item.created)} · expires ${relative(item.expires)}`;
  }
}

/**
 * Cards that stay are not made anew, so that they keep their focus and their tick.
 * @param {Item[]} items
 */
function showWaiting(items) {
  const ids = new Set(items.map((item) => item.id));
  for (const [id, { card }] of waiting) {
    if (ids.has(id)) continue;
    const neighbour = /** @type {HTMLElement | null} */ (card.nextElementSibling ?? card.previousElementSibling);
    if (card.contains(document.activeElement)) neighbour?.focus();
    card.remove();
    waiting.delete(id);
    movedAt = performance.now();
  }
  for (const item of items) {
    const card = waiting.get(item.id)?.card ?? addCard(item);
    waiting.set(item.id, { item, card });
    fillCard(card, item);
  }
  document.title = items.length > 0 ? `(${items.length}) Approvals` : "Approvals";
  find("#nothing").hidden = items.length > 0;
  showToolbar();
}

/** @param {Item} item */
function addCard(item) {
  const card = fromTemplate("#request");
  find(".select", card).addEventListener("change", showToolbar);
  find(".approve", card).addEventListener("click", (event) => approve([item.id], event));
  find(".reject", card).addEventListener("click", () => askForNote([item.id]));
  find("#open").append(card);
  find("#announcement").textContent = `New request: ${titleOf(item)}`;
  if (waiting.size <= 1) movedAt = performance.now(); // the toolbar comes with the second card
  return card;
}

/**
 * @param {HTMLElement} card
 * @param {Item} item
 */
function fillCard(card, item) {
  find(".summary", card).textContent = titleOf(item);
  find(".caller", card).textContent = nameOf(item.caller);
  find(".tool", card).textContent = item.tool;
  showRequest(find(".exact", card), item.request);
  find(".select", card).setAttribute("aria-label", `Select: ${titleOf(item)}`);
  find(".reasons", card).replaceChildren(...(item.reasons ?? []).map((reason) => element("li", reason)));

  const rows = (item.changes ?? []).map((change) => {
    const row = document.createElement("tr");
    row.append(element("td", change.field), element("td", change.before), element("td", change.after));
    return row;
  });
  find("tbody", card).replaceChildren(...rows);
  find(".changes", card).hidden = rows.length === 0;

  const isOwn = item.own === true;
  find(".own", card).hidden = !isOwn;
  find(".approve", card).hidden = isOwn;
  find(".reject", card).hidden = isOwn;
  findInput(".select", card).disabled = isOwn;
}

/** @param {Item[]} items */
function showRecent(items) {
  const rows = items.map((item) => {
    const row = fromTemplate("#decision");
    const time = new Date(item.decided ?? "").toLocaleTimeString([], { timeStyle: "short" });
    find(".state", row).textContent = item.state === "approved" ? "Approved" : "Rejected";
    find(".state", row).classList.add(item.state);
    find(".summary", row).textContent = titleOf(item);
    find(".who", row).textContent = `${nameOf(item.decided_by ?? "")} · ${time}`;
    find(".note", row).textContent = `Asked by ${nameOf(item.caller)}.` + (item.note ? ` Note: ${item.note}` : "");
    showRequest(find(".exact", row), item.request);
    return row;
  });
  find("#recent").replaceChildren(...rows);
  find("#history").hidden = rows.length === 0;
}

// Several at once.

function selectable() {
  return [...waiting.values()].filter(({ item }) => !item.own);
}

function pickedIDs() {
  return selectable()
    .filter(({ card }) => findInput(".select", card).checked)
    .map(({ item }) => item.id);
}

function showToolbar() {
  const picked = pickedIDs().length;
  const all = selectable().length;
  find("#toolbar").hidden = all < 2;
  for (const { card } of waiting.values()) find(".select", card).hidden = all < 2;
  find("#picked").textContent = picked > 0 ? "All" : `Select all ${all}`;
  find("#approve-picked").textContent = `Approve ${picked}`;
  find("#reject-picked").textContent = `Reject ${picked}`;
  findInput("#pick-all").checked = picked === all;
  findInput("#pick-all").indeterminate = picked > 0 && picked < all;
  find("#approve-picked").hidden = picked === 0;
  find("#reject-picked").hidden = picked === 0;
}

function pickAll() {
  const isPicked = findInput("#pick-all").checked;
  for (const { card } of selectable()) findInput(".select", card).checked = isPicked;
  showToolbar();
}

// Deciding.

/**
 * @param {string[]} ids
 * @param {MouseEvent} click
 */
function approve(ids, click) {
  const isByPointer = click.detail > 0;
  if (isByPointer && performance.now() - movedAt < settleMilliseconds) return;
  decide(ids, "approve", "");
}

/** @param {string[]} ids */
function askForNote(ids) {
  const dialog = /** @type {HTMLDialogElement} */ (find("#rejection"));
  const only = ids.length === 1 ? waiting.get(ids[0]) : undefined;
  find("#rejection-title").textContent = only ? `Reject “${titleOf(only.item)}”?` : `Reject ${ids.length} requests?`;
  findInput("#note").value = "";
  dialog.returnValue = "";
  dialog.onclose = () => {
    if (dialog.returnValue === "reject") decide(ids, "reject", findInput("#note").value);
  };
  find("#keep").onclick = () => dialog.close();
  dialog.showModal();
}

/**
 * @param {string[]} ids
 * @param {"approve" | "reject"} decision
 * @param {string} note
 */
async function decide(ids, decision, note) {
  const problems = [];
  for (const id of ids) {
    try {
      const response = await send(`approvals/${encodeURIComponent(id)}`, {
        method: "POST",
        headers: { "Content-Type": "application/json" },
        body: JSON.stringify({ decision, note }),
      });
      if (!response.ok) problems.push(`Not recorded: ${(await response.json()).error}.`);
    } catch {
      problems.push("The server did not answer, so the decision may not be recorded.");
    }
  }
  showProblem([...new Set(problems)].join(" "));
  if (problems.length === 0) find("#announcement").textContent = decision === "approve" ? "Approved" : "Rejected";
  await refresh();
}

async function start() {
  find("#sign-in").addEventListener("submit", (event) => {
    event.preventDefault();
    sessionStorage.setItem("key", findInput("#key").value.trim());
    findInput("#key").value = "";
    showProblem("");
    refresh();
  });
  find("#sign-out").addEventListener("click", () => {
    // The page forgets the session whether or not the server hears of it.
    if (localStorage.getItem("session") !== null) {
      const headers = { Authorization: `Bearer ${localStorage.getItem("session")}` };
      fetch("approvals/session", { method: "DELETE", headers }).catch(() => {});
    }
    showSignIn("");
    refresh();
  });
  find("#pick-all").addEventListener("change", pickAll);
  find("#approve-picked").addEventListener("click", (event) => approve(pickedIDs(), event));
  find("#reject-picked").addEventListener("click", () => askForNote(pickedIDs()));
  addEventListener("hashchange", () => redeemTicket().then(refresh));

  await redeemTicket();
  await refresh();
  setInterval(() => credential() !== null && refresh(), pollMilliseconds);
}

start();
