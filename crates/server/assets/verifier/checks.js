// An audit's checks, in groups, and those that went wrong.

import { h, sentence } from "../dom.js";

/** @import {Check, CheckStatus, Findings} from "./auditor.js" */

/** The first pattern that a check's id matches gives its group. `otherwise` explains a failure. */
const GROUPS = [
  { ids: /^(F|V|R18)/, name: "The file", otherwise: "The file was changed or damaged after it was written." },
  { ids: /^(L|A|O)/, name: "The ledger’s record", otherwise: "This is not a record that the ledger made under its rules." },
  { ids: /^(Q|E|S4)/, name: "The statement and its sources", otherwise: "The jurors may have been shown something other than what is on record." },
  { ids: /^(J|I)/, name: "The choice of the jury", otherwise: "The jurors are not those that the draw gives, or did not act for themselves." },
  { ids: /^(C|R1[456])/, name: "The secret ballot", otherwise: "A vote may have been changed, or cast after others were seen." },
  { ids: /^(R|P)/, name: "Each juror’s work", otherwise: "A juror’s vote does not follow from its recorded work under the rules." },
  { ids: /^D/, name: "The debate", otherwise: "The debate on record is not the one that the rules give." },
  { ids: /^/, name: "The result and the payouts", otherwise: "What was certified or paid does not follow from the record." },
];

/** In rising order of gravity. */
const MARKS = {
  SKIPPED: { tone: "provisional", word: "Did not apply" },
  PASS: { tone: "yes", word: "Passed" },
  UNAVAILABLE: { tone: "unsure", word: "Not made" },
  FAIL: { tone: "no", word: "Failed" },
};
const GRAVITY = /** @type {CheckStatus[]} */ (Object.keys(MARKS));
const FINDINGS_SHOWN = 2;

/** @param {string} id */
const groupOf = (id) => GROUPS.findIndex(({ ids }) => ids.test(id));

/** @param {Check[]} checks */
function markOf(checks) {
  const { tone, word } = MARKS[GRAVITY.findLast((status) => checks.some((it) => it.status === status)) ?? "SKIPPED"];
  return h("span", { class: `badge ${tone}` }, word);
}

/**
 * "212 passed, 1 failed, 9 did not apply".
 * @param {Check[]} checks
 */
export function tally(checks) {
  const words = { PASS: "passed", FAIL: "failed", UNAVAILABLE: "could not be made", SKIPPED: "did not apply" };
  const counts = Object.entries(words).map(([status, word]) => ({ word, count: checks.filter((it) => it.status === status).length }));
  return counts.filter(({ count }) => count).map(({ word, count }) => `${count} ${word}`).join(", ");
}

/**
 * @param {Check[]} checks
 * @param {Findings["rules"]} rules
 */
function byRule(checks, rules) {
  return [...Map.groupBy(checks, ({ id }) => id)].map(([id, rows]) => ({ id, rows, rule: rules[id] ?? id }));
}

/** @param {Check} check */
function finding({ subject, detail, expected, found }) {
  return h("div", { class: "finding" },
    h("p", {}, subject && h("span", { class: "muted" }, sentence(subject).slice(0, -1), ": "), h("bdi", {}, detail)),
    expected !== undefined && h("dl", { class: "facts small" },
      h("dt", {}, "Expected"), h("dd", {}, h("code", { dir: "ltr" }, expected)),
      h("dt", {}, "Found"), h("dd", {}, h("code", { dir: "ltr" }, found))));
}

/**
 * The checks with this status, by group and then by the rule that each is about.
 * @param {Findings} findings
 * @param {CheckStatus} status
 */
export function problems({ report, rules }, status) {
  const grouped = Map.groupBy(report.checks.filter((it) => it.status === status), ({ id }) => groupOf(id));
  return [...grouped].map(([group, checks]) => h("li", {},
    status === "FAIL" && h("p", { class: "serif" }, GROUPS[group].otherwise),
    byRule(checks, rules).flatMap(({ id, rows, rule }) => {
      const rest = rows.slice(FINDINGS_SHOWN);
      return [
        h("p", {}, h("strong", {}, status === "FAIL" ? "Broken rule: " : "Not shown: "), sentence(rule), " ", h("code", { class: "muted" }, id)),
        ...rows.slice(0, FINDINGS_SHOWN).map(finding),
        rest.length > 0 && h("details", {}, h("summary", {}, `${rest.length} more like this`), rest.map(finding)),
      ];
    })));
}

/** @param {Findings} findings */
export function everyCheck({ report, rules }) {
  const grouped = Map.groupBy(report.checks, ({ id }) => groupOf(id));
  return GROUPS.map(({ name }, place) => {
    const checks = grouped.get(place) ?? [];
    return checks.length > 0 && h("details", { class: "check-group" },
      h("summary", {}, h("span", {}, name, " ", h("span", { class: "small muted" }, tally(checks))), markOf(checks)),
      byRule(checks, rules).map(({ id, rows, rule }) =>
        h("details", { class: "check" },
          h("summary", {}, h("span", {}, rule, " ", h("code", { class: "muted" }, id)), markOf(rows)),
          h("ul", { class: "small muted" }, rows.map(({ subject, status, detail }) =>
            h("li", {}, MARKS[status].word, subject && ` for ${subject}`, detail !== rule && h("bdi", {}, `: ${detail}`)))))));
  });
}
