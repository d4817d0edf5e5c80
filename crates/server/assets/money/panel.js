// <money-panel>: proposing, challenging and appealing, on a claim's own page.

import { Problem, find, onSubmit, tell } from "../dom.js";
import { Signer } from "./signer.js";
import { hasMovedOn, partiesOf, prepare, transact } from "./transact.js";

class MoneyPanel extends HTMLElement {
  /** @type {Signer | undefined} */
  #signer;

  connectedCallback() {
    if (this.#signer) return;
    const form = find(this, "form", HTMLFormElement);
    const signer = new Signer(this, () => {
      const isOwn = signer.account !== null && signer.account.id === this.dataset.proposer;
      find(this, ".own", HTMLElement).hidden = !isOwn;
      form.hidden = isOwn || !signer.account;
    });
    this.#signer = signer;
    onSubmit(form, async (data) => {
      const isOnLedger = await this.#send(signer, data).catch((problem) => (hasMovedOn(problem) ? this.#explain(signer) : besideItsField(problem)));
      if (isOnLedger) location.reload();
    });
    signer.start();
  }

  /**
   * Resolves to whether the bond that came first is this visitor's own, as after a lost reply.
   * @param {Signer} signer
   */
  async #explain({ account }) {
    const { claim = "", proposed, appealBond } = this.dataset;
    if (appealBond) {
      tell("no", "The claim has moved on, so this appeal was refused. Reload the page to see where it stands.");
      return false;
    }
    const { proposer, challenger } = await partiesOf(claim);
    const [first, deed, noun] = proposed ? [challenger, "challenged this answer", "challenge"] : [proposer, "proposed an answer", "proposal"];
    if (first && first === account?.id) return true;
    // This panel is about to leave the page.
    tell("no", `${first ? `Someone else ${deed} first` : "The time for it has run out"}, so your ${noun} was refused. You have paid nothing.`);
    return false;
  }

  /**
   * @param {Signer} signer
   * @param {FormData} data
   */
  async #send({ account, terms }, data) {
    const { claim: claimId, proposed, appealBond } = this.dataset;
    if (!account) return false;
    if (!proposed && !appealBond) {
      const outcome = String(data.get("outcome"));
      const ask = () => prepare(account, { propose: { claimId, outcome } });
      return transact(account, ask, (it) => terms.propose({ outcome, bond: it.paysMist }));
    }
    const reason = String(data.get("reason")).trim();
    const urls = String(data.get("urls")).split(/\s+/).filter(Boolean);
    const quoted = [reason, ...urls].join("\n");
    if (!proposed) {
      const ask = () => prepare(account, { appeal: { claimId, reason, urls } });
      return transact(account, ask, (it) => terms.appeal({ bond: String(appealBond), pays: it.paysMist, reason: quoted }));
    }
    const ask = () => prepare(account, { challenge: { claimId, reason, urls } });
    return transact(account, ask, (it) => terms.challenge({ proposed, bond: it.paysMist, reason: quoted }));
  }
}

/**
 * @param {unknown} problem
 * @returns {never}
 */
function besideItsField(problem) {
  if (problem instanceof Problem) problem.field = problem.field?.replace(/^action\.\w+\./, "");
  throw problem;
}

customElements.define("money-panel", MoneyPanel);
