// An account's payouts, bonds and seats.

import { h } from "../dom.js";
import { inSui } from "./coins.js";
import { action } from "./signer.js";
import { answer, ROLES } from "./terms.js";

/** @import { Child } from "../dom.js" */

/**
 * As `/api/ledger/accounts/{owner}/positions` gives them.
 * @typedef {{ticketId: string, claimId: string, statement: string | null, amountMist: string, reason: string}} Payout
 * @typedef {{claimId: string, statement: string, amountMist: string, proposed: string | null, challengeDeadline: string | null}} Bond
 * @typedef {{agentProfileId: string, modelId: string, role: string, backer: boolean, bondMist: string, earnedMist: string,
 *   slashedMist: string, juries: number, availableAt: string | null, reclaimable: boolean}} Seat
 * @typedef {{seats: Seat[], bonds: Bond[], payouts: Payout[], owedMist: string}} Positions
 */

/**
 * @typedef {object} Moves
 * @property {(payouts: Payout[]) => Promise<unknown>} withdraw
 * @property {(seat: Seat) => Promise<unknown>} unstake
 * @property {(seat: Seat) => Promise<unknown>} reclaim
 */

/** @type {Record<string, string>} */
export const REASONS = {
  JURY_REWARD: "Your seat’s reward",
  PROPOSER_WIN: "Your proposal won both bonds",
  CHALLENGER_WIN: "Your challenge won both bonds",
  PROPOSER_REFUND: "Your bond, returned",
  APPELLANT_WIN: "Your appeal won",
  APPELLANT_REFUND: "Your bond, returned",
  FEE_REFUND: "Your fee for a jury, returned",
  CHALLENGER_REFUND: "Your bond, returned",
  CREATOR_REFUND: "What was left of your budget",
  CANCELLED: "Your budget, returned",
  PROTOCOL_FEE: "The protocol’s fee",
};

/**
 * @param {Positions} positions
 * @param {Moves} moves
 */
export function showPositions({ seats, bonds, payouts, owedMist }, moves) {
  if (!seats.length && !bonds.length && !payouts.length) {
    return [h("div", { class: "empty" }, h("p", {}, "Nothing at stake"), h("p", {}, "Your bonds, seats and payouts will be listed here."))];
  }
  const unlisted = BigInt(owedMist) - total(payouts);
  return [
    list("Yours to withdraw", payouts.map((it) => payout(it, moves)),
      payouts.length > 1 && action(`Withdraw all ${inSui(total(payouts))}`, () => moves.withdraw(payouts), { class: "primary" }),
      unlisted > 0n && h("p", { class: "hint" }, `Another ${inSui(unlisted)} will be listed once these are withdrawn.`)),
    list("Bonds on open claims", bonds.map(bond)),
    list("Your seats", seats.map((it) => seat(it, moves))),
  ].flat();
}

/** @param {Payout[]} payouts */
export function total(payouts) {
  return payouts.reduce((sum, { amountMist }) => sum + BigInt(amountMist), 0n);
}

/**
 * @param {string} title
 * @param {HTMLElement[]} rows
 * @param {...Child} after
 */
function list(title, rows, ...after) {
  return rows.length ? [h("section", { "aria-label": title }, h("h2", {}, title), h("ul", { class: "ruled" }, rows), after)] : [];
}

/**
 * @param {Child} subject
 * @param {Child[]} detail
 * @param {string} amount
 * @param {Child} [move]
 */
export function row(subject, detail, amount, move) {
  return h("li", { class: "position" },
    h("div", {}, h("p", { class: "serif" }, subject), h("p", { class: "muted small" }, detail)),
    h("span", { class: "number" }, inSui(amount)),
    move);
}

/** @param {{claimId: string, statement: string | null}} claim */
export function claimLink({ claimId, statement }) {
  return h("a", { href: `/claims/${claimId}` }, h("bdi", {}, statement || `Claim ${claimId.slice(0, 10)}…`));
}

/** @param {string} datetime */
function deadline(datetime) {
  return h("time", { datetime, "data-deadline": true });
}

/**
 * @param {Payout} it
 * @param {Moves} moves
 */
function payout(it, moves) {
  return row(claimLink(it), [`${REASONS[it.reason]}.`], it.amountMist, action("Withdraw", () => moves.withdraw([it])));
}

/** @param {Bond} it */
function bond(it) {
  const side = it.proposed ? `You proposed ${answer(it.proposed)}. ` : "You challenged or appealed. ";
  const state = it.challengeDeadline ? ["Challenges close ", deadline(it.challengeDeadline), "."] : ["It is with the jury, or open to appeal."];
  return row(claimLink(it), [side, ...state], it.amountMist);
}

/**
 * @param {Seat} it
 * @param {Moves} moves
 */
function seat(it, moves) {
  const name = h("a", { href: `/jurors/${it.agentProfileId}` }, h("bdi", {}, it.modelId), `, ${ROLES[it.role]}`);
  const record = `${it.backer ? "You are in its pool. The seat earned" : "Earned"} ${inSui(it.earnedMist)}, and lost ${inSui(it.slashedMist)} in penalties. `;
  const duty = it.juries > 0 && `It is on ${it.juries} unfinished ${it.juries === 1 ? "jury" : "juries"}. `;
  if (!it.availableAt) return row(name, [record, duty], it.bondMist, action(it.backer ? "Leave the pool" : "Unstake", () => moves.unstake(it)));
  if (it.reclaimable) return row(name, [record, "Unstaked, and its bond is free."], it.bondMist, action("Take it back", () => moves.reclaim(it)));
  return row(name, [record, duty, "Unstaked: its bond is free ", deadline(it.availableAt), duty && ", if its juries have ended", "."], it.bondMist);
}
