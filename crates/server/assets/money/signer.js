// Who signs on this page: the ways in, or the account with its balance.

import { api, find, h, onSubmit, showError } from "../dom.js";
import { waysOf } from "./account.js";
import { inSui } from "./coins.js";
import { confirm } from "./confirm.js";
import { sendAllForm } from "./send-all.js";
import { termsUnder } from "./terms.js";
import { prepare, transact } from "./transact.js";

/** @import { Account, Way } from "./account.js" */

const MAX_BACKUP_BYTES = 4096;

/**
 * A button in a form of its own, so that it shows its progress and its failure.
 * @param {string} label
 * @param {() => Promise<unknown>} work
 * @param {Record<string, string>} [attributes]
 */
export function action(label, work, attributes) {
  const form = h("form", { class: "action" }, h("button", attributes, label));
  onSubmit(form, work);
  return form;
}

export class Signer {
  /** @type {Account | null} */
  account = null;
  /** @type {Way[]} */
  #ways = [];
  #balance = h("span", { class: "balance" }, "…");
  #place;
  #onChange;

  /**
   * @param {HTMLElement} host It has the rules, and a `.signer` to fill.
   * @param {() => unknown} onChange Called when the account changes.
   */
  constructor(host, onChange) {
    /** @type {import("./terms.js").Rules} */
    this.rules = JSON.parse(host.dataset.rules ?? "");
    this.terms = termsUnder(this.rules);
    this.#place = find(host, ".signer", HTMLElement);
    this.#onChange = onChange;
  }

  async start() {
    try {
      this.#ways = await waysOf(await api("/api/ledger"));
      let account = null;
      for (const way of this.#ways) account ??= await way.restore();
      this.#show(account);
    } catch (problem) {
      const again = action("Try again", () => this.start());
      showError(again, problem);
      this.#place.replaceChildren(again);
    }
  }

  async showBalance() {
    const { account } = this;
    const balance = await account?.balance().then(inSui, () => "Unknown");
    if (balance && account === this.account && balance !== this.#balance.textContent) this.#balance.textContent = balance;
  }

  /** @param {Account | null} account */
  #show(account) {
    this.account = account;
    account?.watch?.((next) => this.#show(next));
    this.#balance.textContent = "…";
    this.#place.replaceChildren(account ? this.#card(account) : this.#waysIn());
    this.showBalance();
    this.#onChange();
  }

  /**
   * As `#show`, after a click on a button that it removes.
   * @param {Account | null} account
   */
  #change(account) {
    this.#show(account);
    find(this.#place, ".card", HTMLElement).focus();
  }

  #waysIn() {
    const open = this.#ways.filter((way) => !way.unavailable);
    const intro = this.rules.isSui
      ? "Sign with a Sui wallet. You put up your own SUI, and this server pays the gas."
      : "You sign with a key that lives in this browser only. There is no sign-up, and the coins are play money, worth nothing.";
    return h("div", { class: "card", tabindex: "-1" },
      h("p", {}, intro),
      this.#ways.map(({ unavailable }) => unavailable && h("p", { class: "notice unsure" }, unavailable)),
      !this.#ways.length && h("p", { class: "notice unsure" }, "This browser has no Sui wallet. Install one, and reload."),
      open.length > 0 && h("div", { class: "actions" },
        open.map((way, at) => action(way.name, async () => this.#change(await way.connect()), { class: at ? "" : "primary" })),
        open.map(({ load }) => load && this.#loader(load))));
  }

  /** @param {(backup: string, fileName: string) => Promise<Account>} load */
  #loader(load) {
    const file = h("input", { type: "file", hidden: true });
    const button = h("button", { type: "button" }, "Restore a saved key");
    const form = h("form", { class: "action" }, button, file);
    button.addEventListener("click", () => file.click());
    file.addEventListener("change", () => form.requestSubmit());
    onSubmit(form, async () => {
      const chosen = file.files?.[0];
      const backup = await chosen?.slice(0, MAX_BACKUP_BYTES).text();
      form.reset();
      if (chosen) this.#change(await load(backup ?? "", chosen.name));
    });
    return form;
  }

  /** @param {Account} account */
  #card(account) {
    const faucet = async () => {
      const ask = () => prepare(account, { faucet: {} });
      if (await transact(account, ask, (it) => this.terms.faucet(it.receivesMist))) await this.showBalance();
    };
    const signOut = async () => {
      if (account.backup && !(await this.#mayForget(account))) return;
      await account.signOut();
      this.#change(null);
    };
    return h("div", { class: "card holdings", tabindex: "-1" },
      h("div", {},
        h("p", { role: "status" }, h("span", { class: "eyebrow" }, "Balance "), this.#balance),
        !this.rules.isSui && action(`Take ${inSui(this.rules.faucet)} of play money`, faucet)),
      h("div", { class: "small" },
        h("p", {}, h("strong", {}, h("bdi", {}, account.name)), h("code", { class: "muted account-id" }, account.id)),
        account.backup && h("p", { class: "muted" }, "That is its public half. The secret lives here only: clearing this site’s data destroys it, unless you save it."),
        h("div", { class: "actions" },
          account.backup && action("Save the key", () => save(account), { class: "quiet" }),
          action(account.backup ? "Forget the key" : "Sign out", signOut, { class: "quiet" }))),
      account.sendAll && sendAllForm(account, () => this.showBalance()));
  }

  /** @param {Account} account */
  #mayForget(account) {
    const saver = h("button", { class: "quiet" }, "Save it first");
    saver.addEventListener("click", () => save(account));
    /** @type {[string, string][]} */
    const facts = [["You lose", "Its balance, stakes, bonds and payouts, unless you restore it from a saved file."]];
    return confirm({ title: "Forget this key?", facts, verb: "Forget it" }, h("span", {}, "Nobody else has a copy, not even this server. ", saver));
  }
}

/** @param {Account} account */
async function save({ id, backup }) {
  const href = `data:application/json,${encodeURIComponent((await backup?.()) ?? "")}`;
  h("a", { href, download: `openverdict-${id.slice(2, 10)}.keystore` }).click();
}
