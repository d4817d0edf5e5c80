// Keeps a claim's page current. An event only says that something happened: the page is then
// fetched again, so the server alone decides what is public and how it reads.

import { find, h, tell } from "./dom.js";
import { swap } from "./swap.js";

/** The least time between two fetches. */
const PACE_MS = 500;
/** A place in the queue moves with no event, and a dead stream can look alive. */
const POLL_MS = 15_000;
const RETRY_MS = 3_000;
const TIMEOUT_MS = 30_000;

const claim = find(document, "#claim", HTMLElement);
const connection = find(claim, "#connection p", HTMLElement);
const announcer = h("p", { id: "announcer", class: "visually-hidden", "aria-live": "polite" });
claim.after(announcer);

/** @type {EventSource | undefined} */
let stream;
let timer = 0;
let isFetching = false;
let isBehind = false;

/** @param {boolean} isUp */
function showConnection(isUp) {
  const text = isUp ? "Live. This page updates by itself." : "The connection is lost, so this may be out of date. Trying again.";
  connection.className = isUp ? "small muted screen-only" : "small notice working";
  if (connection.textContent !== text) connection.textContent = text;
}

/** A hidden tab only polls, since a browser allows a server few connections. */
function listen() {
  if (stream || document.hidden || !claim.dataset.events) return;
  stream = new EventSource(`${claim.dataset.events}?from=${Number(claim.dataset.sequence) + 1}`);
  stream.addEventListener("message", refresh);
  // It also ends after a claim's last event, so only a fetch can tell that the server is gone.
  stream.addEventListener("error", () => {
    hangUp();
    setTimeout(refresh, RETRY_MS);
  });
}

function hangUp() {
  stream?.close();
  stream = undefined;
}

/** @param {number} ms */
function plan(ms) {
  clearTimeout(timer);
  timer = setTimeout(refresh, ms);
}

async function fetchPage() {
  try {
    const response = await fetch(location.pathname, { signal: AbortSignal.timeout(TIMEOUT_MS) });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    return response.ok && page.querySelector("#claim") ? page : undefined;
  } catch {
    return undefined;
  }
}

/** @param {Document} page */
function show(page) {
  const headline = () => claim.querySelector("[data-headline]")?.textContent ?? "";
  const [fresh, before] = [find(page, "#claim", HTMLElement), headline()];
  swap(claim, fresh);
  document.title = page.title;
  claim.dataset.events = fresh.dataset.events ?? "";
  claim.dataset.sequence = fresh.dataset.sequence;
  if (headline() !== before) announcer.textContent = `${claim.dataset.events ? "No verdict yet" : "Final"}: ${headline()}`;
  // The page keeps the reader's place, so someone who is deep in the debate would not see it.
  const { top, bottom } = find(claim, "#state", HTMLElement).getBoundingClientRect();
  if (!claim.dataset.events && (top < 0 || bottom > innerHeight)) {
    tell("", h("strong", {}, "This claim has ended. "), `${headline()} `, h("a", { href: "#state" }, "See why"));
  }
}

async function refresh() {
  isBehind = true;
  if (isFetching || !claim.dataset.events) return;
  [isFetching, isBehind] = [true, false];
  const page = await fetchPage();
  if (page) show(page);
  showConnection(page !== undefined);
  if (!page || !claim.dataset.events) hangUp();
  await new Promise((paced) => setTimeout(paced, PACE_MS));
  isFetching = false;
  if (!claim.dataset.events) return;
  if (!page) return plan(RETRY_MS);
  listen();
  plan(isBehind ? 0 : POLL_MS);
}

for (const change of ["online", "offline"]) addEventListener(change, refresh);
document.addEventListener("visibilitychange", () => (document.hidden ? hangUp() : refresh()));
showConnection(true);
listen();
plan(POLL_MS);
