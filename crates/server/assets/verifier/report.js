// An audit's report, for people: the status, then what went wrong, then the rest.

import { h, sentence } from "../dom.js";
import { everyCheck, problems, tally } from "./checks.js";
import { reasonsOf } from "./reasons.js";
import { command, reexecution, sealedVotes } from "./runs.js";

/** @import {Child} from "../dom.js" */
/** @import {Basis, Findings} from "./auditor.js" */

/**
 * @typedef {object} Audit
 * @property {File} file
 * @property {Findings} findings
 * @property {string[]} [differences] From the verdict on this page, if it shows one.
 * @property {string} [serverKey]
 * @property {string} quicknetUrl
 * @property {("h2" | "h3" | "h4" | "h5")[]} headings The levels that the report may use.
 */

/** @type {Record<string, string>} */
const NO_RESULT = {
  GAVE_UP: "None: the court gave up",
  CANCELLED: "None: the claim was cancelled",
  PROPOSED: "None yet: an answer is open to challenge",
  PROVISIONAL: "None yet: a verdict is open to appeal",
  TOO_EARLY: "None yet: it is too early",
  OPEN: "None yet",
};

/** @param {Audit} audit */
export function reportOf(audit) {
  const { findings, differences, headings } = audit;
  const { report, claim } = findings;
  const isSound = report.status !== "FAILED" && !differences?.length;
  // Where the ledger's entries break off, every vote after the break looks sealed.
  const isCutShort = report.checks.some(({ id, status }) => status === "FAIL" && id.startsWith("L"));
  /** @type {(title: string, ...body: (Child | Child[])[]) => HTMLElement} */
  const part = (title, ...body) => h("section", {}, h(headings[1], { class: "part" }, title), ...body);
  /** @type {(title: string, items: HTMLElement[]) => Child} */
  const listed = (title, items) => items.length > 0 && part(title, h("ul", { class: "ruled problems" }, items));
  return h("div", { class: "report" },
    headline(audit),
    isSound && report.restsOn.length > 0 && part("What it rests on", h("dl", { class: "facts" },
      report.restsOn.flatMap((it) => [h("dt", {}, sentence(it.part).slice(0, -1)), h("dd", {}, withCode(it.text))]))),
    report.status !== "FAILED" && listed("What differs", (differences ?? []).map((difference) => h("li", {}, difference))),
    listed("What failed", problems(findings, "FAIL")),
    listed("What could not be checked", problems(findings, "UNAVAILABLE")),
    isSound && remedies(audit),
    claim && differences?.length !== 0 && part(report.status === "VERIFIED" ? "What the record says" : "What the file claims, unproven", account(findings)),
    isSound && claim && claim.revealed.length > 0 && part(report.status === "VERIFIED" ? "Why the jury voted so" : "The reasons that it gives, unproven",
      differences ? folded(reasonsOf(claim.why, claim.revealed)) : reasonsOf(claim.why, claim.revealed)),
    part("Every check", everyCheck(findings)),
    isSound && report.basis.length > 0 && part("What it leaves to trust", differences ? folded(restsOn(report.basis)) : restsOn(report.basis)),
    !isCutShort && claim && claim.sealed.length > 0 && part("Votes that were never revealed", sealedVotes(audit, claim.sealed)),
    isSound && claim && claim.revealed.length > 0 && part("Ask the models again", reexecution(audit, claim.revealed)),
    part("The same audit, elsewhere", h("p", {}, "The command line gives this very report. ", saving(findings)), command(audit, "audit", " --json")));
}

/** @param {Audit} audit */
function headline(audit) {
  const { report, trustedKey } = audit.findings;
  const [tone, title, meaning] = standing(audit);
  const whose = trustedKey === audit.serverKey
    ? "the key that this server announces. If you doubt the server, get the key from somewhere else, and check again."
    : "the key that you named.";
  return h("div", { class: `notice standing ${tone}` },
    h(audit.headings[0], { class: tone, tabindex: "-1" }, title),
    h("p", { class: "serif" }, meaning),
    h("p", { class: "small" }, `${report.checks.length} checks: ${tally(report.checks)}. `, trustedKey && `They were made in this browser, against ${whose}`));
}

/** @param {Audit} audit */
function standing({ findings: { report, claim, trustedKey }, differences }) {
  if (report.status === "FAILED") return ["no", "Failed", "This record breaks the rules. Do not rely on its result."];
  if (differences?.length) return ["no", "Not the verdict on this page", "The case file does not say what this page says. Do not rely on the page."];
  if (report.status === "INCOMPLETE") {
    if (report.checks.some(({ id, status }) => id === "L2" && status === "UNAVAILABLE")) {
      const worth = "Anyone can make up a case and sign it, so this one proves nothing.";
      if (!trustedKey) return ["unsure", "Incomplete", `There is no key to check it against. ${worth}`];
      return ["no", claim?.isOnSui ? "From another court" : "Signed by another key", `It is not from the ledger that you trust. ${worth}`];
    }
    if (report.checks.every(({ id, status }) => status !== "UNAVAILABLE" || id === "L8")) {
      return ["unsure", "Incomplete", "The record keeps every rule, but this page cannot confirm that it is the one on Sui. Until a node does, that is not a pass."];
    }
    return ["unsure", "Incomplete", "No check failed, but not all could be made. That is not a pass: a forger can leave out whatever would fail."];
  }
  const subject = differences ? "This page’s statement and result are those on record" : "The ledger has this record";
  const proof = report.result && !claim?.isUnreviewed
    ? "The jury was drawn by the rules, each vote was sealed before any was opened, each quote that counted is on its archived page, and the result follows from the votes."
    : "No jury gave a verdict.";
  return ["yes", "Verified", `${subject}, and every step keeps the rules. ${proof} That does not make the statement true or false.`];
}

/**
 * What the reader can do about an incomplete audit.
 * @param {Audit} audit
 */
function remedies(audit) {
  const { report, claim, trustedKey } = audit.findings;
  const lacks = (/** @type {string} */ id) => report.checks.some((it) => it.id === id && it.status === "UNAVAILABLE");
  return h("div", {},
    lacks("L2") && h("p", {},
      trustedKey ? "This case is from another ledger than the one whose key you gave. " : "You named no key. ",
      `Anyone can make up a ledger, so get ${claim?.isOnSui ? "the court’s id" : "the key"} from the court’s operator, never from the file, and check again.`),
    lacks("L8") && [
      h("p", {}, "Nobody signs a case from Sui, so anyone could make one that holds together. Only a Sui node can confirm that it is on the chain, and this page asks none. ",
        "Put the address of one that you trust in place of URL, and run:"),
      command(audit, "audit", " --sui-node URL"),
    ],
    lacks("L7") && h("p", {}, "The claim had not ended when this file was made. Get its case file again once it has."),
    lacks("V1") && h("p", {}, "This case needs a newer verifier."));
}

/** @param {Findings} findings */
function account({ report, claim }) {
  const { statement, result, truthScoreBps, claimId, ledgerKey } = report;
  /** @type {(name: string, ...value: Child[]) => HTMLElement[]} */
  const fact = (name, ...value) => [h("dt", {}, name), h("dd", {}, ...value)];
  const noResult = report.status === "FAILED" ? "None that could be read" : NO_RESULT[claim?.state ?? "OPEN"];
  return [
    statement && h("blockquote", { class: "claimed", dir: "auto" }, statement),
    h("dl", { class: "facts" },
      fact("Result", result ? h("strong", {}, report.answer ?? result) : noResult, claim?.isUnreviewed && ", as proposed: nobody challenged it, and no jury reviewed it"),
      truthScoreBps !== null && fact("Truth Score", `${truthScoreBps / 100} out of 100`),
      fact("Claim", h("code", {}, claimId)),
      fact(claim?.isOnSui ? "Court on Sui" : "Ledger’s key", h("code", {}, ledgerKey))),
  ];
}

/**
 * A verdict's page has said this already, on the server's word.
 * @param {HTMLElement} part
 */
function folded(part) {
  return h("details", {}, h("summary", {}, "As the case file itself has it"), part);
}

/** @param {string} text */
function withCode(text) {
  return text.split("`").map((piece, at) => (at % 2 ? h("code", {}, piece) : piece));
}

/** @param {Basis[]} basis */
function restsOn(basis) {
  return h("dl", { class: "facts rests-on" }, basis.flatMap(({ part, uses, trusts }) => [
    h("dt", {}, part === "blobs" ? "Files" : sentence(part).slice(0, -1)),
    h("dd", {}, h("bdi", {}, sentence(uses)), " ", h("span", { class: "muted" }, withCode(trusts))),
  ]));
}

/** @param {Findings} findings */
function saving({ report }) {
  const href = URL.createObjectURL(new Blob([JSON.stringify(report)], { type: "application/json" }));
  return h("a", { href, download: "audit.json" }, "Save it as JSON");
}
