// What can be done with a case's runs: asking their models again, and opening the sealed ones.

import { Problem, api, h, onSubmit, sentence } from "../dom.js";
import { ask } from "./auditor.js";

/** @import {Lock, Run, SealedRun} from "./auditor.js" */
/** @import {Audit} from "./report.js" */

/** The longest that a model may take over one reply. */
const MODEL_MS = 600_000;

/**
 * The command that does `verb` to this case.
 * @param {Audit} audit
 * @param {string} verb
 */
export function command({ file, findings }, verb, more = "") {
  // A file's name is a stranger's text, and this is pasted into a shell.
  const name = /^\w[\w.-]*$/.test(file.name) ? file.name : "FILE";
  return h("pre", {}, h("code", {}, `openverdict ${verb} ${name} --trust ${findings.trustedKey ?? "KEY"}${more}`));
}

/** @param {{outcome: string, confidenceBps: number}} vote */
export const voteOf = ({ outcome, confidenceBps }) => `${outcome}, ${confidenceBps / 100}% confident`;

/**
 * @param {Audit} audit
 * @param {Run[]} runs
 */
export function reexecution(audit, runs) {
  const { serverKey, findings: { report } } = audit;
  const isServed = serverKey !== undefined && serverKey === report.ledgerKey;
  return [
    h("p", {}, "An audit takes each model’s reply as recorded. To test that, ask the same models again on your own machine. ",
      "A local model must give the same scores. A hosted one may fairly differ, and needs your own account at its host."),
    command(audit, "reexecute"),
    isServed && h("details", {},
      h("summary", {}, "Or have this server ask, and take its word for the answer"),
      h("ul", { class: "ruled runs" }, runs.map((run) => askingAgain(`/api/claims/${report.claimId}/runs/${run.runId}/reexecute`, run)))),
  ];
}

/**
 * @param {string} path
 * @param {Run} run
 */
function askingAgain(path, run) {
  const name = `${run.round === 1 ? "Seat" : "Second vote, seat"} ${run.seat}`;
  const outcome = h("p", { role: "status" });
  const form = h("form", {},
    h("p", {}, h("strong", {}, name), ` voted ${voteOf(run)} `, h("bdi", { class: "small muted" }, run.modelId)),
    h("button", { "aria-label": `Ask again: ${name}` }, "Ask again"),
    outcome);
  onSubmit(form, async () => {
    outcome.textContent = "";
    outcome.textContent = `The server says: ${comparison(await api(path, {}, { silenceMs: MODEL_MS }), run)}`;
  });
  return h("li", {}, form);
}

/**
 * @param {{scores: {agrees: boolean} | null, outcome: string | null, confidenceBps: number}} fresh
 * @param {Run} run
 */
function comparison({ scores, outcome, confidenceBps }, run) {
  if (scores) return scores.agrees ? "the model gives the recorded scores." : "the model does not give the recorded scores, so the record is wrong.";
  if (!outcome) return "this time the model gave no vote.";
  const meaning = outcome === run.outcome ? "That supports the record, and does not prove it." : "Models vary, so that alone proves no lie.";
  return `the model now votes ${voteOf({ outcome, confidenceBps })}. ${meaning}`;
}

/**
 * @param {Audit} audit
 * @param {SealedRun[]} runs
 */
export function sealedVotes(audit, runs) {
  // One signature opens all that are locked to its round.
  const batches = Map.groupBy(runs, ({ attempt, round, lock, isInSeal }) => [attempt, round, lock?.round ?? isInSeal].join());
  return [...batches.values()].map((batch, place) => {
    const [{ attempt, round, lock, isInSeal, void: isVoid }] = batch;
    const rows = batch.map((run) => ({ run, shown: h("span", { class: "badge provisional" }, "Sealed") }));
    return h("div", { class: "sealed" },
      h(audit.headings[2], {}, `Attempt ${attempt}, ${round === 1 ? "first" : "second"} vote`, isVoid && " (voided, so these do not count)"),
      h("ul", { class: "ruled", "aria-live": "polite" }, rows.map(({ run, shown }) =>
        h("li", {}, h("span", {}, h("strong", {}, `Seat ${run.seat} `), h("bdi", { class: "small muted" }, run.modelId)), shown))),
      lock ? unlocking(audit, lock, rows, `signature-${place}`) : withoutBeacon(audit, isInSeal));
  });
}

/**
 * @param {Audit} audit
 * @param {boolean} isInSeal
 */
function withoutBeacon(audit, isInSeal) {
  if (!isInSeal) return h("p", {}, "These were put under no time lock, so only whoever ran their seats can open them.");
  return [
    h("p", {}, "Seal’s key servers give out these keys after the deadline. This page asks nobody, so name them under ",
      h("code", {}, "[seal]"), " in your configuration, and run:"),
    command(audit, "open"),
  ];
}

/**
 * @param {Audit} audit
 * @param {Lock} lock
 * @param {{run: SealedRun, shown: HTMLElement}[]} rows
 * @param {string} id
 */
function unlocking({ file, quicknetUrl }, { round, opensAtMs, isQuicknet }, rows, id) {
  const time = new Date(opensAtMs).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "long" });
  if (opensAtMs > Date.now()) return h("p", {}, `Their time lock opens on ${time}.`);
  const link = h("a", { href: `${quicknetUrl}/public/${round}`, target: "_blank", rel: "noopener noreferrer" }, `round ${round} of the drand beacon`);
  const form = h("form", { class: "prose" },
    h("p", {}, `Their time lock opened on ${time}. Its key is the signature of `,
      isQuicknet ? [link, ". Open that link, and paste what it shows."] : `round ${round} of a beacon that this verifier does not know. Ask the court’s operator where it is published.`),
    h("div", { class: "field" },
      h("label", { for: id }, `Signature of round ${round}`),
      h("textarea", { id, name: "signature", class: "mono", rows: "2", spellcheck: "false", required: true })),
    h("button", {}, "Open the votes"));
  onSubmit(form, async (data) => {
    const digits = String(data.get("signature")).toLowerCase().match(/\b(?:0x)?([0-9a-f]{96})\b/)?.[1];
    if (!digits) throw new Problem("This holds no signature, which is 96 hex digits.", { field: "signature" });
    // One at a time, since a false lock traps, and must not keep the others shut.
    for (const { run, shown } of rows) {
      const opened = await ask(file, { open: { runId: run.runId, signature: `0x${digits}` } }).catch((problem) => {
        if (problem.code !== "trap") throw problem;
        return { reason: "its lock could not be opened with this round’s signature" };
      });
      shown.replaceWith(opened.reason
        ? h("p", {}, sentence(`still sealed: ${opened.reason}`))
        : h("div", {}, h("p", {}, `Voted ${voteOf(opened)}.`), h("blockquote", { dir: "auto" }, opened.reasoning)));
    }
    const note = h("p", { class: "small muted", tabindex: "-1" }, "An opened vote is the one that its seat committed to. The work behind it was not audited.");
    form.replaceWith(note);
    note.focus({ preventScroll: true });
  });
  return form;
}
