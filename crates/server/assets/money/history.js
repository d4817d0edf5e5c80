// What has happened to an account's coins, newest first.

import { api, h } from "../dom.js";
import { showTimes } from "../site.js";
import { REASONS, claimLink, row } from "./positions.js";
import { action } from "./signer.js";

/**
 * As `/api/ledger/accounts/{owner}/history` gives them.
 * @typedef {{kind: string, at: string, amountMist: string, claimId: string | null, statement: string | null, reason: string | null}} Movement
 * @typedef {{movements: Movement[], next: number | null}} History
 */

/** @type {Record<string, string>} */
const DEEDS = {
  MINTED: "You took play money",
  BUDGET_PAID: "You paid a claim’s budget",
  PROPOSED: "You put up a bond to propose",
  CHALLENGED: "You put up a bond to challenge",
  APPEALED: "You put up a bond to appeal",
  BOND_LOST: "You lost your bond",
  WITHDRAWN: "You moved a payout to your balance",
  STAKED: "You put up a stake",
  SLASHED: "Your seat paid a penalty",
  RECLAIMED: "You took a stake back",
};

/**
 * @param {string} path Where its older pages are.
 * @param {History} history
 */
export function showHistory(path, { movements, next }) {
  if (!movements.length) return [];
  const list = h("ul", { class: "ruled" }, movements.map(movement));
  const more = action("Show older", async () => {
    /** @type {History} */
    const older = await api(`${path}?before=${next}`);
    list.append(...older.movements.map(movement));
    showTimes();
    ({ next } = older);
    more.hidden = next === null;
  });
  more.hidden = next === null;
  return [h("section", { "aria-label": "History" }, h("h2", {}, "History"), list, more)];
}

/** @param {Movement} movement */
function movement({ kind, at, amountMist, claimId, statement, reason }) {
  const about = claimId ? [" · ", claimLink({ claimId, statement })] : [];
  return row(reason ? REASONS[reason] : DEEDS[kind], [h("time", { datetime: at }), ...about], amountMist);
}
