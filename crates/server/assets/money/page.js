// `/account`.

import { Problem, api, find, h, onSubmit, showError } from "../dom.js";
import { showTimes } from "../site.js";
import { inSui, parseSui } from "./coins.js";
import { confirm } from "./confirm.js";
import { showHistory } from "./history.js";
import { hex } from "./keeping.js";
import { showPositions, total } from "./positions.js";
import { Signer, action } from "./signer.js";
import { hasMovedOn, partiesOf, prepare, requireFunds, transact } from "./transact.js";

/** @import { Account } from "./account.js" */
/** @import { Moves } from "./positions.js" */

const REFRESH_MS = 15_000;
const [OPENING_POLL_MS, OPENING_POLLS] = [500, 120];

const host = find(document, "money-account", HTMLElement);
const positions = find(host, ".positions", HTMLElement);
const past = find(host, ".history", HTMLElement);
const news = h("p", { tabindex: "-1", hidden: true });
const signer = new Signer(host, () => {
  find(host, ".signed-in", HTMLElement).hidden = !signer.account;
  find(host, ".signed-out", HTMLElement).hidden = Boolean(signer.account);
  news.hidden = true;
  [shown, shownRead] = ["", ++latestRead];
  positions.replaceChildren(h("p", { class: "muted working" }, "Reading your positions"));
  past.replaceChildren();
  refresh();
});
const { rules, terms } = signer;
/** The positions on the page, as JSON. They are redrawn only on a change, which keeps the focus. */
let shown = "";
/** Reads are numbered, so that a slow one never replaces a later one. */
let [latestRead, shownRead] = [0, 0];

/**
 * What was begun for the same request, and may have gone through. It outlasts a reload.
 * @param {unknown[]} request
 */
function unfinished(...request) {
  const name = JSON.stringify(request);
  return {
    read: () => JSON.parse(sessionStorage.getItem(name) ?? "null"),
    /** @param {object} state */
    keep: (state) => sessionStorage.setItem(name, JSON.stringify(state)),
    forget: () => sessionStorage.removeItem(name),
  };
}

async function refresh() {
  const { account } = signer;
  const read = ++latestRead;
  if (!account) return;
  try {
    const path = `/api/ledger/accounts/${account.id}`;
    const [found, history] = await Promise.all([api(`${path}/positions`), api(`${path}/history`), signer.showBalance()]);
    if (read < shownRead) return;
    shownRead = read;
    if (JSON.stringify([found, history]) === shown) return;
    shown = JSON.stringify([found, history]);
    positions.replaceChildren(...showPositions(found, movesOf(account)));
    past.replaceChildren(...showHistory(`${path}/history`, history));
    showTimes();
  } catch (problem) {
    if (read !== latestRead) return;
    const again = action("Read your positions again", refresh);
    showError(again, problem);
    shown = "";
    positions.replaceChildren(again);
  }
}

/**
 * @param {string} words
 * @param {"yes" | "no"} [tone]
 */
async function announce(words, tone = "yes") {
  await refresh();
  news.className = `notice ${tone}`;
  news.textContent = words;
  news.hidden = false;
  news.focus();
}

/**
 * @param {Account} account
 * @returns {Moves}
 */
function movesOf(account) {
  return {
    async withdraw(payouts) {
      const isBatch = payouts.length > 1;
      if (isBatch && !(await confirm(terms.withdraw(String(total(payouts))), `Each of the ${payouts.length} payouts is signed on its own.`))) return;
      for (const [done, { ticketId, amountMist }] of payouts.entries()) {
        const ask = () => prepare(account, { withdraw: { ticketId } });
        const agreed = isBatch ? terms.withdraw(amountMist) : undefined;
        try {
          if (!(await transact(account, ask, (it) => terms.withdraw(it.receivesMist), agreed))) return refresh();
        } catch (problem) {
          if (!done || !(problem instanceof Error)) throw problem;
          return announce(`You withdrew ${inSui(total(payouts.slice(0, done)))}, and the rest is still yours. ${problem.message}`, "no");
        }
      }
      await announce(`You withdrew ${inSui(total(payouts))}.`);
    },
    async unstake({ agentProfileId, bondMist, backer }) {
      const ask = () => prepare(account, { [backer ? "leavePool" : "unstake"]: { agentProfileId } });
      const [agreed, done] = backer ? [terms.leavePool, "You have left the pool."] : [terms.unstake, "The seat is closed."];
      if (await transact(account, ask, () => agreed(bondMist))) await announce(`${done} Come back for the bond when it is free.`);
    },
    async reclaim({ agentProfileId }) {
      const ask = () => prepare(account, { reclaim: { agentProfileId } });
      if (await transact(account, ask, (it) => terms.reclaim(it.receivesMist))) await announce("The bond is back in your balance.");
    },
  };
}

/**
 * @param {Account} account
 * @param {FormData} data
 */
async function stake(account, data) {
  const [field, modelId] = ["amountMist", String(data.get("modelId"))];
  const mist = parseSui(String(data.get(field)), field);
  if (mist < BigInt(rules.minStake)) throw new Problem(`A stake is at least ${inSui(rules.minStake)}.`, { field });
  const amount = String(mist);
  const [attempt, seats] = [unfinished("stake", account.id, modelId, amount), await seatsOf(account, modelId, amount)];
  const before = attempt.read()?.seats;
  attempt.forget();
  if (before && seats.some((id) => !before.includes(id))) return announce(`Your earlier stake of ${inSui(amount)} did go through, so nothing more was staked.`);
  await requireFunds(account, mist, field);
  /** @type {string | undefined} The server's choice, which a second reservation keeps. */
  let role;
  const ask = async () => {
    const reservation = await api("/api/agents/stake/prepare", { address: account.id, modelId, role, amountMist: amount });
    role = reservation.role;
    return reservation;
  };
  const describe = () => terms.stake({ modelId, role: role ?? "", amount });
  const isStaked = await transact(account, ask, describe).catch((problem) => {
    if (problem.code === "in_doubt") attempt.keep({ seats });
    throw problem;
  });
  if (isStaked) await announce(`You staked ${inSui(amount)}. The seat can be drawn from now on.`);
}

/**
 * Those of its seats that such a stake would have opened.
 * @param {Account} account
 * @param {string} modelId
 * @param {string} amount
 */
async function seatsOf({ id }, modelId, amount) {
  /** @type {{seats: {agentProfileId: string, modelId: string, bondMist: string, slashedMist: string}[]}} */
  const { seats } = await api(`/api/ledger/accounts/${id}/positions`);
  const alike = seats.filter((it) => it.modelId === modelId && BigInt(it.bondMist) + BigInt(it.slashedMist) === BigInt(amount));
  return alike.map((it) => it.agentProfileId);
}

/**
 * @param {Account} account
 * @param {FormData} data
 */
async function propose(account, data) {
  const [field, statement, outcome] = ["bond", String(data.get("statement")).trim(), String(data.get("outcome"))];
  const mist = parseSui(String(data.get(field)), field);
  if (mist < BigInt(rules.minBond) || mist > BigInt(rules.maxBond)) {
    throw new Problem(`Give a bond of ${inSui(rules.minBond)} to ${inSui(rules.maxBond)}.`, { field });
  }
  const asked = { statement, bond: String(mist) };
  const attempt = unfinished("propose", account.id, asked);
  const begun = attempt.read() ?? { key: hex(crypto.getRandomValues(new Uint8Array(16))) };
  const showClaim = () => {
    attempt.forget();
    location.assign(`/claims/${begun.claimId}`);
  };
  if (begun.claimId && (await partiesOf(begun.claimId)).proposer === account.id) return showClaim();
  await requireFunds(account, mist, field);
  const agreed = terms.propose({ ...asked, outcome });
  if (!(await confirm(agreed, "Your statement will be public for good."))) return;
  attempt.keep(begun);
  const { claimId } = await api("/api/optimistic-claims", asked, { headers: { "idempotency-key": begun.key } });
  attempt.keep(Object.assign(begun, { claimId }));
  const ask = () => onceOpen(() => prepare(account, { propose: { claimId, outcome } }));
  try {
    if (await transact(account, ask, (it) => terms.propose({ statement, outcome, bond: it.paysMist }), agreed)) showClaim();
  } catch (problem) {
    if (!hasMovedOn(problem)) throw problem;
    const { proposer } = await partiesOf(claimId);
    if (proposer === account.id) return showClaim();
    attempt.forget();
    const cause = proposer ? "Someone else proposed an answer to your statement first" : "The time for a proposal ran out";
    throw new Problem(`${cause}, and you have paid nothing. Send this again to open a new claim.`);
  }
}

/**
 * Waits while the claim is on its way from the queue to the ledger.
 * @template Answer
 * @param {() => Promise<Answer>} ask
 */
async function onceOpen(ask) {
  for (let polls = 0; polls < OPENING_POLLS; polls++) {
    try {
      return await ask();
    } catch (problem) {
      if (!(problem instanceof Problem) || problem.code !== "claim_not_found") throw problem;
    }
    await new Promise((resolve) => setTimeout(resolve, OPENING_POLL_MS));
  }
  throw new Problem("Your claim is still in the queue, and you have paid nothing. Send this again in a minute.");
}

for (const [id, work] of Object.entries({ stake, propose })) {
  onSubmit(find(host, `#${id}`, HTMLFormElement), async (data) => signer.account && work(signer.account, data));
}
positions.before(news);
// A redraw would take away the button whose command is under way, and with it the place for its error.
const refreshIfIdle = () => document.hidden || host.querySelector("[aria-busy]") || refresh();
document.addEventListener("visibilitychange", refreshIfIdle);
setInterval(refreshIfIdle, REFRESH_MS);
signer.start();
