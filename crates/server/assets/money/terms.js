// What each command costs, can win and can lose, in words. Every figure is the server's.

import { inSui } from "./coins.js";

/**
 * @typedef {object} Rules Amounts are in MIST.
 * @property {boolean} isSui
 * @property {string} faucet
 * @property {string} minStake
 * @property {string} minBond
 * @property {string} maxBond Of a visitor's own statement.
 * @property {string} juryBudget Of a claim that a visitor submits.
 * @property {number} jurySize
 * @property {[number, number]} slash The share of a stake that an offence burns, as a fraction.
 * @property {number} unstakeDelayMs
 * @property {number} challengeWindowMs
 */

/**
 * @typedef {object} Terms
 * @property {string} title
 * @property {string} [quote] The visitor's own words, which go on the record.
 * @property {[string, string][]} facts
 * @property {string} verb The button that agrees.
 * @property {string} [pays] In MIST.
 */

/** @type {Record<string, string>} */
const ANSWERS = { YES: "YES", NO: "NO", UNSURE: "UNRESOLVED" };
/** @type {Record<string, string>} The verdicts that a proposal loses to. */
const CONTRARY = { YES: "NO", NO: "YES", UNSURE: "YES or NO" };
/** @param {string} outcome */
export const answer = (outcome) => ANSWERS[outcome] ?? outcome.replace("OPTION_", "option ");
/** @param {string} outcome */
const contrary = (outcome) => CONTRARY[outcome] ?? "another option";
/** @type {Record<string, string>} */
export const ROLES = { SKEPTIC: "skeptic", SOURCE_AUTHENTICITY: "source checker", INVESTIGATOR: "investigator" };

/** @param {number} ms */
function duration(ms) {
  /** @type {[string, number][]} */
  const units = [["day", 86_400_000], ["hour", 3_600_000], ["minute", 60_000], ["second", 1000], ["millisecond", 1]];
  const [unit, size] = units.find(([, length]) => ms % length === 0) ?? ["millisecond", 1];
  return new Intl.NumberFormat("en", { style: "unit", unit, unitDisplay: "long" }).format(ms / size);
}

/** @param {Rules} rules */
export function termsUnder(rules) {
  /** @type {[string, string]} */
  const gas = ["Gas", rules.isSui ? "This server pays it." : "None. This ledger is free, and its coins are play money."];
  const delay = duration(rules.unstakeDelayMs);
  const refund = "If the jury cannot settle it, or no jury finishes, both bonds go back. A proposal that a jury finds premature loses its bond.";
  /**
   * @param {string} title
   * @param {string} amount
   * @param {string} verb
   * @returns {Terms}
   */
  const receive = (title, amount, verb) => ({
    title,
    verb,
    facts: [["You pay", "Nothing, and you risk nothing."], ["You receive", `${inSui(amount)}, at once.`], gas],
  });

  return {
    /** @param {string} amount */
    faucet: (amount) => receive("Take play money", amount, "Sign and take it"),
    /** @param {string} amount */
    withdraw: (amount) => receive("Withdraw to your balance", amount, "Sign and withdraw"),
    /** @param {string} amount */
    reclaim: (amount) => receive("Take your stake back", amount, "Sign and take it back"),

    /**
     * @param {{modelId: string, role: string, amount: string}} seat
     * @returns {Terms}
     */
    stake({ modelId, role, amount }) {
      const slash = (BigInt(amount) * BigInt(rules.slash[0])) / BigInt(rules.slash[1]);
      const share = `One of ${rules.jurySize} equal shares of the budget, less the fee, of each verdict that it sits on.`;
      const prize = BigInt(rules.juryBudget)
        ? `${share} A visitor’s claim here has a budget of ${inSui(rules.juryBudget)}.`
        : "Most likely nothing. A visitor’s claim here has no budget, so it pays nothing. Only a claim that someone funds pays its jurors.";
      return {
        title: "Stake on a juror",
        verb: "Sign and stake",
        pays: amount,
        facts: [
          ["The seat", `${modelId}, as ${ROLES[role]}.`],
          ["You pay", `${inSui(amount)}, held as its bond.`],
          ["You can win", prize],
          ["You can lose", `${inSui(slash)} each time its vote is revealed late or never, up to the whole bond. That is in this server’s hands, not yours.`],
          ["When", `Unstake at any time. You can take the bond back ${delay} later, once its juries have ended.`],
          gas,
        ],
      };
    },

    /**
     * @param {string} bond
     * @returns {Terms}
     */
    unstake: (bond) => ({
      title: "Unstake this seat",
      verb: "Sign and unstake",
      facts: [
        ["You pay", "Nothing. The seat closes for good, and is drawn no more."],
        ["You can lose", "Its penalties on any jury that has already drawn it. You keep whatever those juries pay, too."],
        ["When", `You can take back the bond, now ${inSui(bond)}, after ${delay}, once those juries have ended.`],
        gas,
      ],
    }),

    /**
     * @param {string} bond
     * @returns {Terms}
     */
    leavePool: (bond) => ({
      title: "Leave this seat’s pool",
      verb: "Sign and leave",
      facts: [
        ["You pay", "Nothing. The seat stays open, and you share no later jury’s reward."],
        ["You can lose", "Your share of its penalties on any jury that has already drawn it. You keep your share of what those juries pay, too."],
        ["When", `You can take back your bond, now ${inSui(bond)}, after ${delay}, once those juries have ended.`],
        gas,
      ],
    }),

    /**
     * @param {{outcome: string, bond: string, statement?: string}} proposal
     * @returns {Terms}
     */
    propose({ outcome, bond, statement }) {
      const isUnsure = outcome === "UNSURE";
      return {
        title: `Propose the answer ${answer(outcome)}`,
        quote: statement,
        verb: "Sign and propose",
        pays: bond,
        facts: [
          ["You pay", `${inSui(bond)}, held as your bond.`],
          ["You can win", isUnsure
            ? "Nothing: an unresolved verdict only returns the bonds."
            : `The challenger’s ${inSui(bond)}, if you are challenged and the jury says ${answer(outcome)}.`],
          ["You can lose", `All ${inSui(bond)}, if you are challenged and the jury says ${contrary(outcome)}.`],
          ["When", `Anyone may challenge for ${duration(rules.challengeWindowMs)}, and you cannot back out. If nobody does, your answer stands and your bond comes back. ${refund}`],
          gas,
        ],
      };
    },

    /**
     * @param {{bond: string, pays: string, reason: string}} appeal
     * @returns {Terms}
     */
    appeal: ({ bond, pays, reason }) => ({
      title: "Appeal the verdict",
      quote: reason,
      verb: "Sign and appeal",
      pays,
      facts: [
        ["You pay", `${inSui(pays)}. Of that, ${inSui(bond)} is held as your bond, and any more pays the new jury.`],
        ["You can win", "A share of the bonds of those who were wrong, if the verdict ends otherwise."],
        ["You can lose", "Your bond, if the verdict ends as it is now."],
        ["When", "Your bond is held until no further appeal comes, and you cannot back out. If the claim ends unresolved, it goes back."],
        gas,
      ],
    }),

    /**
     * @param {{proposed: string, bond: string, reason: string}} challenge
     * @returns {Terms}
     */
    challenge({ proposed, bond, reason }) {
      const isUnsure = proposed === "UNSURE";
      return {
        title: `Challenge the answer ${answer(proposed)}`,
        quote: reason,
        verb: "Sign and challenge",
        pays: bond,
        facts: [
          ["You pay", `${inSui(bond)}, held as your bond.`],
          ["You can win", `The proposer’s ${inSui(bond)}, if the jury says ${contrary(proposed)}.`],
          ["You can lose", isUnsure
            ? "Nothing: an unresolved verdict only returns the bonds."
            : `All ${inSui(bond)}, if the jury says ${answer(proposed)}.`],
          ["When", `Both bonds are held until the claim ends, and you cannot back out. ${refund}`],
          gas,
        ],
      };
    },
  };
}
