// The front page's form: counts, earlier verdicts, and sending without leaving the page. The server
// words every answer, and this takes each `data-slot` from the page that it sends back.

import { fetchWhole, find, h, onSubmit } from "./dom.js";
import { showTimes } from "./site.js";

const PAUSE_MS = 400;
/** A page is fetched and a model is asked. */
const PICKING_MS = 180_000;
/** What Rust trims, which is not quite what `String.trim` does. */
const SPACE = /\p{White_Space}/u;

const form = find(document, "#ask", HTMLFormElement);
const statement = find(form, "#statement", HTMLTextAreaElement);

/**
 * The Unicode scalar values that the server counts.
 * @param {string} text
 */
function trimmed(text) {
  const characters = Array.from(text);
  const isInk = (/** @type {string} */ character) => !SPACE.test(character);
  return characters.slice(characters.findIndex(isInk), characters.findLastIndex(isInk) + 1);
}

/** @param {HTMLTextAreaElement} field */
function showCount(field) {
  const { counts, least, most } = field.dataset;
  const size = counts === "links"
    ? field.value.split("\n").filter((line) => trimmed(line).length > 0).length
    : trimmed(field.value).length;
  const [missing, extra] = [Number(least) - size, size - Number(most)];
  const written = (/** @type {number} */ number) => number.toLocaleString("en-GB");
  let words = `${written(size)} of ${written(Number(most))} ${counts === "links" ? "links" : "characters"}`;
  if (counts === "article" && isAddress(field.value)) words = "A web address";
  else if (extra > 0) words += `: ${written(extra)} too many`;
  else if (size > 0 && missing > 0) words += `: at least ${missing} more`;

  const count = find(form, `#${field.id}-count`, HTMLElement);
  count.textContent = words;
  count.classList.toggle("over", extra > 0);
}

/** @param {string} article */
function isAddress(article) {
  return article.includes("://") && !SPACE.test(trimmed(article).join(""));
}

/** @param {{body: Blob}} answer */
async function pageOf({ body }) {
  return new DOMParser().parseFromString(await body.text(), "text/html");
}

let lookup = new AbortController();

/** It is a courtesy, so a failure only leaves the place empty. */
function showEarlier() {
  lookup.abort();
  const { signal } = (lookup = new AbortController());
  setTimeout(async () => {
    if (signal.aborted) return;
    const asked = trimmed(statement.value);
    const fits = asked.length >= Number(statement.dataset.least) && asked.length <= Number(statement.dataset.most);
    const address = `/?${new URLSearchParams({ statement: asked.join("") })}`;
    const page = fits ? await fetchWhole(address, { signal }).then(pageOf).catch(() => undefined) : undefined;
    if (signal.aborted) return;
    find(form, "#earlier", HTMLElement).replaceChildren(...page?.querySelector("#earlier")?.childNodes ?? []);
    showTimes();
  }, PAUSE_MS);
}

/** @param {HTMLTextAreaElement} field */
function clearFault(field) {
  field.removeAttribute("aria-invalid");
  find(form, `#${field.id}-error`, HTMLElement).replaceChildren();
}

/**
 * @param {Document} page
 * @param {boolean} isPicking
 */
function showAnswer(page, isPicking) {
  for (const slot of page.querySelectorAll(isPicking ? "[data-slot]" : "[data-slot]:not(#picks)")) {
    find(form, `#${slot.id}`, HTMLElement).replaceChildren(...slot.childNodes);
  }
  const blamed = page.querySelector("[aria-invalid]");
  if (blamed) {
    const field = find(form, `#${blamed.id}`, HTMLTextAreaElement);
    field.setAttribute("aria-invalid", "true");
    field.closest("details")?.setAttribute("open", "");
    field.focus();
  } else if (isPicking) {
    find(form, "#picks", HTMLElement).focus();
  }
}

/** @param {FormData} data */
async function send(data) {
  const [chosen, isPicking] = [data.get("chosen"), data.has("pick")];
  if (typeof chosen === "string") {
    statement.value = chosen;
    statement.dispatchEvent(new Event("input"));
    statement.focus();
    return;
  }
  const body = new URLSearchParams(Array.from(data, ([name, value]) => [name, String(value)]));
  const answer = await fetchWhole("/", { method: "POST", body, silenceMs: isPicking ? PICKING_MS : undefined }).catch(() => undefined);
  const response = answer?.response;
  if (response?.redirected) return location.assign(response.url);
  const page = answer && (await pageOf(answer));
  if (page?.querySelector("#ask")) return showAnswer(page, isPicking);
  const cause = response ? `The server answered with error ${response.status}.` : "The server cannot be reached, or does not answer.";
  const advice = isPicking ? "Try again." : "Try again: the claim will not be opened twice.";
  const slot = find(form, isPicking ? "#article-error" : "#refusal", HTMLElement);
  slot.replaceChildren(h("p", { class: isPicking ? "error" : "notice no" }, `${cause} ${advice}`));
}

const picker = find(form, "button[name=pick]", HTMLButtonElement);
onSubmit(form, async (data) => {
  if (!data.has("pick")) return send(data);
  // A model may be slow or down, and the rest of the form works meanwhile.
  if (picker.ariaDisabled) return;
  picker.ariaDisabled = "true";
  picker.classList.add("working");
  void send(data).finally(() => {
    picker.ariaDisabled = null;
    picker.classList.remove("working");
  });
});

for (const field of form.querySelectorAll("textarea")) {
  showCount(field);
  field.addEventListener("input", () => {
    showCount(field);
    clearFault(field);
  });
}
statement.addEventListener("input", showEarlier);
// A browser puts back what was typed, after Back or a reload, and sends no input event for it.
addEventListener("pageshow", () => {
  form.querySelectorAll("textarea").forEach(showCount);
  if (statement.value !== statement.defaultValue) showEarlier();
});
