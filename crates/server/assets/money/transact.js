// Prepare, confirm, sign, send. Nothing is signed on terms that the visitor has not seen.

import { Problem, api } from "../dom.js";
import { inSui } from "./coins.js";
import { confirm } from "./confirm.js";

/** @import { Account, Prepared } from "./account.js" */
/** @import { Terms } from "./terms.js" */

/** The command did nothing, and a fresh one may pass. */
const LAPSED = ["expired", "stale_nonce", "stale_sequence", "stale_transaction", "reservation_not_found"];
/** The command may have landed, and a fresh one would then pay twice. */
const IN_DOUBT = ["offline", "unavailable", "internal_error"];
/** How the rules refuse a bond on a claim that has moved on. */
const MOVED_ON = ["too_late", "concluded", "wrong_stage", "already_challenged"];
const MAX_TRIES = 3;

/**
 * @param {Account} account
 * @param {object} action
 * @returns {Promise<Prepared & {paysMist: string, receivesMist: string}>}
 */
export function prepare(account, action) {
  return api("/api/ledger/prepare", { signer: account.id, action });
}

/**
 * @param {Account} account
 * @param {bigint | string} amount
 * @param {string} [field]
 */
export async function requireFunds(account, amount, field) {
  const balance = await account.balance();
  if (balance < BigInt(amount)) throw new Problem(`This takes ${inSui(amount)}, and you have ${inSui(balance)}.`, { field });
}

/** @param {unknown} problem */
export function hasMovedOn(problem) {
  return problem instanceof Problem && MOVED_ON.includes(problem.code ?? "");
}

/**
 * Who holds each bond on a claim.
 * @param {string} claimId
 * @returns {Promise<{proposer?: string, challenger?: string}>}
 */
export async function partiesOf(claimId) {
  const { proposer, challenge } = await api(`/api/claims/${claimId}`);
  return { proposer, challenger: challenge?.challenger };
}

/**
 * Resolves to true once the command is on the ledger, and to false if the visitor declines.
 * @template {Prepared} Ready
 * @param {Account} account
 * @param {() => Promise<Ready>} ask
 * @param {(prepared: Ready) => Terms} describe
 * @param {Terms} [agreed] What the visitor has already confirmed.
 */
export async function transact(account, ask, describe, agreed) {
  for (let tries = 1; ; tries++) {
    const prepared = await ask();
    const terms = describe(prepared);
    if (terms.pays) await requireFunds(account, terms.pays);
    if (JSON.stringify(terms) !== JSON.stringify(agreed)) {
      if (!(await confirm(terms, agreed && "The terms have changed since you agreed. Nothing was paid."))) return false;
      agreed = terms;
    }
    try {
      await account.send(prepared);
      return true;
    } catch (problem) {
      const code = (problem instanceof Problem && problem.code) || "";
      if (IN_DOUBT.includes(code)) throw new Problem("No clear answer came, so this may have gone through. Wait a minute, reload and look before you try again.", { code: "in_doubt" });
      if (code === "rate_limited") throw new Problem("This server takes only a few transactions a minute from one visitor. Wait a minute, and try again.");
      if (tries === MAX_TRIES || !LAPSED.includes(code)) throw problem;
    }
  }
}
