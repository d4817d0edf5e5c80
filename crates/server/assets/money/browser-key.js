// The embedded ledger's way to sign: an Ed25519 key that never leaves this browser unless it is saved.

import { Problem, api } from "../dom.js";
import { confirm } from "./confirm.js";
import { fromBase64, hex, stored, toBase64 } from "./keeping.js";

/** @import { Account, Way } from "./account.js" */

const ED25519 = "Ed25519";
const SLOT = "account";
/** What comes before the seed in RFC 8410's PKCS #8. */
const PKCS8_HEAD = [0x30, 0x2e, 0x02, 0x01, 0x00, 0x30, 0x05, 0x06, 0x03, 0x2b, 0x65, 0x70, 0x04, 0x22, 0x04, 0x20];
/** And in a Sui keystore, as `openverdict sui export-key` writes one. */
const KEYSTORE_FLAG = 0;
const SEED_BYTES = 32;
/** Tells this site's other tabs that the key is gone. */
const tabs = new BroadcastChannel("openverdict-key");

/** @returns {Promise<Way[]>} */
export async function ways() {
  const unavailable = await obstacle();
  return [{ name: "Make a key in this browser", unavailable, restore: unavailable ? async () => null : restore, connect, load }];
}

async function obstacle() {
  if (!isSecureContext) {
    return "Browsers offer their signing functions only over HTTPS and on localhost, and this page came over plain HTTP.";
  }
  return accountOf(new Uint8Array(SEED_BYTES)).then(
    () => undefined,
    () => "This browser cannot sign with Ed25519 keys. A newer version can.",
  );
}

async function restore() {
  const seed = await stored((store) => store.get(SLOT));
  return seed ? accountOf(seed) : null;
}

async function connect() {
  return accountOf(await keep(crypto.getRandomValues(new Uint8Array(SEED_BYTES))));
}

/**
 * A keystore has no checksum, so a damaged one is just another key. Only its file's name and the
 * ledger can tell.
 * @param {string} backup
 * @param {string} fileName
 */
async function load(backup, fileName) {
  const seed = seedIn(backup);
  if (!seed) throw new Problem("That file is not a saved key.");
  const { id } = await accountOf(seed);
  const named = fileName.match(/^openverdict-([0-9a-f]{8})\b/)?.[1];
  if (named && !id.startsWith(`0x${named}`)) throw new Problem("That file is damaged: it no longer holds the key that was saved in it. Try another copy.");
  if (!named && (await api(`/api/ledger/accounts/${id}`)).account.nonce === 0) {
    /** @type {[string, string][]} */
    const facts = [["What that means", "If you expected a balance, the file is damaged or from another court. One changed character makes it a different key."]];
    if (!(await confirm({ title: "This key has never been used here", facts, verb: "Use it anyway" }))) throw new Problem("The key was not restored.");
  }
  if (hex(await keep(seed)) !== hex(seed)) {
    throw new Problem("This browser already holds another key. Reload the page to see it.");
  }
  return accountOf(seed);
}

/** @param {string} backup */
function seedIn(backup) {
  try {
    const [entry, ...others] = JSON.parse(backup);
    const bytes = fromBase64(entry);
    return !others.length && bytes.length === 1 + SEED_BYTES && bytes[0] === KEYSTORE_FLAG ? bytes.slice(1) : null;
  } catch {
    return null;
  }
}

/**
 * @param {Uint8Array} seed
 * @returns {Promise<Account>}
 */
async function accountOf(seed) {
  const key = await crypto.subtle.importKey("pkcs8", Uint8Array.of(...PKCS8_HEAD, ...seed), ED25519, true, ["sign"]);
  const { x = "" } = await crypto.subtle.exportKey("jwk", key);
  const id = hex(fromBase64(x));
  return {
    id,
    name: "A key in this browser",
    // No amount is too large for JSON to carry exactly.
    balance: async () => BigInt((await api(`/api/ledger/accounts/${id}`)).account.balance),
    async send({ message, signingBytes, reservationId }) {
      if ((await restore())?.id !== id) throw new Problem("This key was forgotten in another tab, so nothing was signed.");
      const signature = hex(new Uint8Array(await crypto.subtle.sign(ED25519, key, fromBase64(signingBytes))));
      const command = { message, signer: id, signature };
      return reservationId
        ? api("/api/agents/stake/confirm", { reservationId, command })
        : api("/api/ledger/commands", { commands: [command] });
    },
    async signOut() {
      await swap(seed, (store, isSame) => isSame && store.delete(SLOT));
      // oxlint-disable-next-line unicorn/require-post-message-target-origin -- a channel has none
      tabs.postMessage("forgotten");
    },
    watch: (replace) => tabs.addEventListener("message", () => restore().then(replace), { once: true }),
    backup: async () => `${JSON.stringify([toBase64([KEYSTORE_FLAG, ...seed])])}\n`,
  };
}

/**
 * Keeps `seed`, unless another tab has kept one. Gives the one that is kept.
 * @param {Uint8Array} seed
 */
async function keep(seed) {
  return (await swap(seed, (store, isSame) => isSame === undefined && store.add(seed, SLOT))) ?? seed;
}

/**
 * Reads the kept seed and acts on it in one transaction, so that no tab destroys another's key.
 * @param {Uint8Array} seed
 * @param {(store: IDBObjectStore, isSame: boolean | undefined) => unknown} act
 */
function swap(seed, act) {
  return stored((store) => {
    const read = store.get(SLOT);
    read.addEventListener("success", () => act(store, read.result && hex(read.result) === hex(seed)));
    return read;
  });
}
