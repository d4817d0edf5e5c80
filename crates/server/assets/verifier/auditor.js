// The page's side of the worker that runs the audit.

import { Problem, fetchWhole, jsonIn, sentence } from "../dom.js";

/**
 * @typedef {"PASS" | "FAIL" | "UNAVAILABLE" | "SKIPPED"} CheckStatus
 * @typedef {{id: string, status: CheckStatus, subject: string, detail: string, expected?: string, found?: string}} Check
 * @typedef {{part: string, uses: string, trusts: string}} Basis
 * @typedef {{round: number, seat: number, runId: string, modelId: string, outcome: string, confidenceBps: number}} Run
 * @typedef {Run & {reasoning: string, quotes: {quote: string, url: string, location: string}[]}} RevealedRun
 * @typedef {{round: number, opensAtMs: number, isQuicknet: boolean}} Lock
 * @typedef {Run & {attempt: number, void: boolean, isInSeal: boolean, lock: Lock | null}} SealedRun
 *
 * @typedef {object} Report What `openverdict audit --json` prints.
 * @property {"VERIFIED" | "FAILED" | "INCOMPLETE"} status
 * @property {string | null} claimId
 * @property {string | null} statement
 * @property {string | null} result
 * @property {string | null} answer
 * @property {number | null} truthScoreBps
 * @property {string | null} ledgerKey
 * @property {{part: string, text: string}[]} restsOn
 * @property {Basis[]} basis
 * @property {Check[]} checks
 *
 * @typedef {object} Findings
 * @property {Report} report
 * @property {string | null} trustedKey
 * @property {Record<string, string>} rules What passing each check shows.
 * @property {{state: string, isOnSui: boolean, isUnreviewed: boolean, why: string | null, revealed: RevealedRun[], sealed: SealedRun[]} | null} claim
 */

/** As on the command line, each MiB adds a second. */
const PATIENCE_SECONDS = 60;
const MAX_REHEARSED_BYTES = 2 * 2 ** 20;
const UNVERIFIED = "Nothing was verified.";

/** @type {Promise<Worker> | undefined} */
let started;
let hasAudited = false;

/** Loads the audit, so that a click need not wait for it. A failure is told when it matters. */
export function prepare() {
  ready().catch(() => {});
}

/**
 * A browser compiles each function when it is first called, which makes a first audit several times
 * slower than the next. So a small case is audited once ahead of the click, and the answer dropped.
 * @param {File | string} source A file, or its path on this server.
 * @param {object} request
 */
export async function rehearse(source, request) {
  try {
    const [file] = await Promise.all([typeof source === "string" ? downloadIfSmall(source) : source, ready()]);
    if (file && file.size <= MAX_REHEARSED_BYTES && !hasAudited) await ask(file, request);
  } catch {
    // The click meets the same trouble, and tells it.
  }
}

/** @param {string} path */
async function downloadIfSmall(path) {
  const response = await fetch(path);
  const size = Number(response.headers.get("content-length") ?? Infinity);
  return response.ok && size <= MAX_REHEARSED_BYTES ? new File([await response.blob()], "") : void response.body?.cancel();
}

function ready() {
  return (started ??= start().catch(() => {
    started = undefined;
    throw new Problem(`The verifier could not be loaded. It needs a recent browser, with WebAssembly. ${UNVERIFIED}`);
  }));
}

async function start() {
  // The offline file holds both parts itself.
  const [script, packed] = ["audit-worker", "audit-module"].map((id) => document.getElementById(id)?.textContent);
  const loading = packed ?? download("/assets/verifier/audit.wasm.gz");
  const worker = new Worker(script ? URL.createObjectURL(new Blob([script], { type: "text/javascript" })) : "/assets/verifier/worker.js");
  const broken = new Promise((_, reject) => worker.addEventListener("error", reject));
  try {
    const { fault } = await Promise.race([broken, Promise.resolve(loading).then((module) => exchange(worker, module))]);
    if (fault) throw new Error(fault);
    return worker;
  } catch (fault) {
    worker.terminate();
    throw fault;
  }
}

/**
 * @param {Worker} worker
 * @param {unknown} message
 * @returns {Promise<any>}
 */
function exchange(worker, message) {
  const { port1, port2 } = new MessageChannel();
  worker.postMessage(message, [port2]);
  port1.start();
  return new Promise((resolve) => port1.addEventListener("message", ({ data }) => resolve(data))).finally(() => port1.close());
}

/** @param {string} path */
export async function download(path) {
  const { response, body } = await fetchWhole(path).catch(() => {
    throw new Problem(`The server cannot be reached, or does not answer. ${UNVERIFIED}`);
  });
  if (response.ok) return body;
  const { message = `the server answered ${response.status}` } = (await jsonIn(body)) ?? {};
  throw new Problem(`${sentence(message)} ${UNVERIFIED}`);
}

/**
 * Whatever keeps the audit from answering is a {@link Problem}, and a panic's has the code `trap`.
 * @param {File} file
 * @param {object} request
 * @returns {Promise<any>}
 */
export async function ask(file, request) {
  hasAudited = true;
  const starting = ready();
  const worker = await starting;
  const seconds = PATIENCE_SECONDS + Math.floor(file.size / 2 ** 20);
  let timer;
  const overdue = new Promise((resolve) => (timer = setTimeout(resolve, seconds * 1000, { fault: "overdue" })));
  const { answer, fault } = await Promise.race([exchange(worker, { file, request }), overdue]);
  clearTimeout(timer);
  if (fault === "overdue") {
    worker.terminate();
    if (started === starting) started = undefined;
    throw new Problem(`The audit was stopped after ${seconds} seconds. ${UNVERIFIED}`);
  }
  if (fault === "unread") throw new Problem(`${file.name} could not be read. Choose it again.`, { field: "file" });
  if (fault) {
    const cause = "The audit crashed on this case: it ran out of memory, or met a document that breaks its parser.";
    throw new Problem(`${cause} ${UNVERIFIED} On the command line, “openverdict audit” can carry on and name the cause.`, { code: "trap" });
  }
  const { error, field } = answer;
  if (error) throw new Problem(field === "file" ? `${file.name} ${error}` : sentence(error), { field });
  return answer;
}
