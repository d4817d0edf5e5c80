// What a wallet and a Google sign-in share: the server builds the transaction and pays its gas.

import { api } from "../dom.js";

/** @import { Account } from "./account.js" */

/**
 * The answer of `GET /api/wallet`.
 * @typedef {{network: string, google: {clientId: string, enokiPublicKey: string} | null}} Setup
 */

/**
 * The answer of `POST /api/sponsor`.
 * @typedef {{transaction: string, transactionJson: object, signingDigest: string, voucher: string}} Offer
 */

/** @typedef {(offer: Offer) => Promise<string>} Sign Gives a Sui signature, in Base64. */

/** In place of a signature: Sui takes the command only from the address that is its signer. */
const BY_SENDER = `0x${"ff".repeat(64)}`;

/** @type {Promise<Setup> | undefined} */
let asked;

export function setup() {
  asked ??= api("/api/wallet").catch((problem) => {
    asked = undefined;
    throw problem;
  });
  return asked;
}

/**
 * @param {string} address
 * @param {Sign} sign
 * @returns {Pick<Account, "id" | "balance" | "send">}
 */
export function sponsored(address, sign) {
  const id = `0x${address.replace(/^0x/, "").toLowerCase().padStart(64, "0")}`;
  return {
    id,
    balance: async () => BigInt((await api(`/api/wallet/balances/${id}`)).balanceMist),
    send: ({ message }) => execute("/api/sponsor", { command: { message, signer: id, signature: BY_SENDER } }, sign),
  };
}

/**
 * Asks `path` for a transaction, and hands it back signed.
 * @param {string} path
 * @param {object} request
 * @param {Sign} sign
 */
export async function execute(path, request, sign) {
  /** @type {Offer} */
  const offer = await api(path, request);
  return api(`${path}/execute`, { transaction: offer.transaction, voucher: offer.voucher, signature: await sign(offer) });
}
