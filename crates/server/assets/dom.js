// Elements, API calls and form errors. Text goes in as text nodes, never as markup.

/** @typedef {Node | string | null | undefined | false} Child */

/**
 * An element. An attribute that is `true` is set bare, and one that is `false` or absent is left out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | boolean | undefined>} [attributes]
 * @param {...(Child | Child[])} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

/**
 * The element that the server's markup must hold.
 * @template {Element} Kind
 * @param {ParentNode} parent
 * @param {string} selector
 * @param {new () => Kind} kind
 * @returns {Kind}
 */
export function find(parent, selector, kind) {
  const found = parent.querySelector(selector);
  if (found instanceof kind) return found;
  throw new Error(`the page has no ${selector}`);
}

/** Something that the reader is told, beside `field` if it has one. */
export class Problem extends Error {
  /**
   * @param {string} message
   * @param {{code?: string, field?: string}} [about] `code` is the API's, or `offline` if its answer did not arrive.
   */
  constructor(message, { code, field } = {}) {
    super(message);
    this.code = code;
    this.field = field;
  }
}

/** How long a server may be silent before a request is given up. */
const SILENCE_MS = 30_000;

/**
 * Fetches the whole of an answer. It rejects if the server cannot be reached, or falls silent.
 * @param {string} url
 * @param {RequestInit & {silenceMs?: number}} [options]
 */
export async function fetchWhole(url, { silenceMs = SILENCE_MS, signal, ...init } = {}) {
  const silent = new AbortController();
  let timer = 0;
  const wait = () => {
    clearTimeout(timer);
    timer = setTimeout(() => silent.abort(), silenceMs);
  };
  try {
    wait();
    const response = await fetch(url, { ...init, signal: AbortSignal.any(signal ? [signal, silent.signal] : [silent.signal]) });
    const reader = response.body?.getReader();
    const chunks = [];
    for (let read = await reader?.read(); read?.value; read = await reader?.read()) {
      chunks.push(read.value);
      wait();
    }
    return { response, body: new Blob(chunks) };
  } finally {
    clearTimeout(timer);
  }
}

/**
 * Undefined if it is not JSON.
 * @param {Blob} body
 * @returns {Promise<any>}
 */
export function jsonIn(body) {
  return body.text().then(JSON.parse).catch(() => undefined);
}

/**
 * Gets `path`, or posts `body` to it. Any failure is a {@link Problem}.
 * @param {string} path
 * @param {unknown} [body]
 * @param {{headers?: Record<string, string>, silenceMs?: number}} [options]
 * @returns {Promise<any>}
 */
export async function api(path, body, { headers, silenceMs } = {}) {
  const post = { method: "POST", body: JSON.stringify(body), headers: { "content-type": "application/json", ...headers } };
  const { response, body: received } = await fetchWhole(path, { ...(body === undefined ? { headers } : post), silenceMs }).catch(() => {
    throw new Problem("The server cannot be reached, or does not answer. Check your connection, and try again.", { code: "offline" });
  });
  const answer = await jsonIn(received);
  if (response.ok && answer !== undefined) return answer;
  const { error: code = "offline", field, message = `the server answered ${response.status}` } = answer ?? {};
  const problem = field && message.startsWith(`${field}: `) ? message.slice(field.length + 2) : message;
  throw new Problem(sentence(problem), { code, field });
}

/** @param {string} text */
export function sentence(text) {
  return text.charAt(0).toUpperCase() + text.slice(1) + (/[.!?]$/.test(text) ? "" : ".");
}

/**
 * A notice that stays in view whatever happens to the page under it, until it is dismissed.
 * @param {string} tone
 * @param {...Child} words
 */
export function tell(tone, ...words) {
  const dismiss = h("button", { class: "quiet" }, "Dismiss");
  const notice = h("div", { id: "told", class: `notice screen-only ${tone}`, role: tone === "no" ? "alert" : undefined }, h("p", {}, words), dismiss);
  notice.addEventListener("click", ({ target }) => (target === dismiss || target instanceof HTMLAnchorElement) && notice.remove());
  document.getElementById("told")?.remove();
  find(document, "main", HTMLElement).append(notice);
}

/** @param {HTMLFormElement} form */
export function clearErrors(form) {
  for (const error of form.querySelectorAll(".error, .notice.no")) error.remove();
  for (const control of form.querySelectorAll("[aria-invalid]")) control.removeAttribute("aria-invalid");
}

/**
 * Shows `problem` in the `.field` of the control that it names, or else at the end of the form.
 * @param {HTMLFormElement} form
 * @param {unknown} problem
 */
export function showError(form, problem) {
  const message = problem instanceof Error ? problem.message : String(problem);
  // A live page may have taken the form away meanwhile.
  if (!form.isConnected) return tell("no", message);
  const name = problem instanceof Problem ? problem.field?.match(/^\w+/)?.[0] : undefined;
  const named = name ? form.elements.namedItem(name) : null;
  const control = named instanceof RadioNodeList ? named[0] : named;
  const field = control instanceof HTMLElement && control.closest(".field");
  if (!field) {
    form.append(h("p", { class: "notice no", role: "alert" }, message));
    return;
  }
  const id = `${control.id}-error`;
  field.append(h("p", { class: "error", id, role: "alert" }, message));
  control.setAttribute("aria-invalid", "true");
  control.setAttribute("aria-errormessage", id);
  control.closest("details")?.setAttribute("open", "");
  control.focus();
}

/**
 * Runs `work` on each submission, one at a time, and shows what it throws.
 * @param {HTMLFormElement} form
 * @param {(data: FormData) => Promise<unknown>} work
 */
export function onSubmit(form, work) {
  let isBusy = false;
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (isBusy) return;
    isBusy = true;
    clearErrors(form);
    // Disabling the button would drop the keyboard's focus.
    event.submitter?.setAttribute("aria-busy", "true");
    try {
      await work(new FormData(form, event.submitter));
    } catch (problem) {
      showError(form, problem);
    } finally {
      event.submitter?.removeAttribute("aria-busy");
      isBusy = false;
    }
  });
}
