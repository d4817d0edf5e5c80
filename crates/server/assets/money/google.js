// Google sign-in through zkLogin. Enoki turns Google's token into a proof that a short-lived key in
// this browser may sign for the account's Sui address. The token itself is not kept.

import { Problem, fetchWhole, jsonIn } from "../dom.js";
import { fromBase64, fromHex, hex, stored, toBase64 } from "./keeping.js";
import { execute, setup, sponsored } from "./sui.js";
import { zkLoginSignature } from "./zklogin.js";

/** @import { Account, Way } from "./account.js" */
/** @import { Offer, Setup } from "./sui.js" */
/** @import { Proof } from "./zklogin.js" */

/**
 * @typedef {NonNullable<Setup["google"]> & {network: string}} Client
 * @typedef {{key: CryptoKey, publicKey: string, maxEpoch: number, estimatedExpiration: number}} Ephemeral
 * @typedef {Ephemeral & {nonce: string, randomness: string}} Begun
 * @typedef {Ephemeral & {address: string, proof: Proof}} Session
 */

const ENOKI = "https://api.enoki.mystenlabs.com/v1";
const GOOGLE = "https://accounts.google.com/o/oauth2/v2/auth";
/** Google redirects to it, and no other page's policy lets a script call Enoki. */
const HOME = "/account";
const START = "#google";
const [BEGUN, SESSION, STATE, RETURN_TO] = ["google-begun", "google-session", "google-state", "google-return"];
const ED25519_FLAG = 0;

/** @type {URLSearchParams | undefined} Google's answer, which leaves the address bar at once. */
let answer = new URLSearchParams(location.hash.slice(1));
if (answer.has("state") || answer.has("id_token")) history.replaceState(null, "", location.pathname);
else answer = undefined;

/** @returns {Promise<Way[]>} */
export async function ways() {
  const { network, google } = await setup();
  if (!google) return [];
  const [client, unavailable] = [{ ...google, network }, obstacle(network)];
  return [{ name: "Sign in with Google", unavailable, restore: async () => (unavailable ? null : restore(client)), connect: () => connect(client) }];
}

/** @param {string} network */
function obstacle(network) {
  if (!isSecureContext) return "Google sign-in needs HTTPS, and this page came over plain HTTP.";
  return network === "localnet" ? "Google sign-in does not work on a local Sui network." : undefined;
}

/** @param {Client} client */
async function restore(client) {
  if (location.hash === START && sessionStorage.getItem(RETURN_TO)) {
    history.replaceState(null, "", location.pathname);
    return leave(await begin(client));
  }
  if (answer) {
    const [given, returnTo] = [answer, sessionStorage.getItem(RETURN_TO)];
    answer = undefined;
    sessionStorage.removeItem(RETURN_TO);
    await finish(client, given);
    if (returnTo) return leave(returnTo);
  }
  /** @type {Session | undefined} */
  const session = await stored((store) => store.get(SESSION)).catch(() => undefined);
  return session && Date.now() < session.estimatedExpiration ? accountOf(session, client.network) : null;
}

/** @param {Client} client */
async function connect(client) {
  sessionStorage.removeItem(RETURN_TO);
  if (location.pathname === HOME) return leave(await begin(client));
  sessionStorage.setItem(RETURN_TO, location.origin + location.pathname);
  return leave(HOME + START);
}

/**
 * Makes the key, and gives the address of Google's page.
 * @param {Client} client
 */
async function begin(client) {
  const pair = await crypto.subtle.generateKey({ name: "Ed25519" }, false, ["sign", "verify"]).catch(() => {
    throw new Problem("This browser cannot sign with Ed25519 keys. A newer version can.");
  });
  const publicKey = toBase64([ED25519_FLAG, ...new Uint8Array(await crypto.subtle.exportKey("raw", pair.publicKey))]);
  const { nonce, randomness, maxEpoch, estimatedExpiration } = await enoki(client, "zklogin/nonce", { body: { ephemeralPublicKey: publicKey } });
  await stored((store) => store.put({ key: pair.privateKey, publicKey, nonce, randomness, maxEpoch, estimatedExpiration }, BEGUN));
  const state = hex(crypto.getRandomValues(new Uint8Array(16)));
  sessionStorage.setItem(STATE, state);
  const query = { client_id: client.clientId, redirect_uri: location.origin + HOME, response_type: "id_token", scope: "openid", nonce, state };
  return `${GOOGLE}?${new URLSearchParams(query)}`;
}

/**
 * @param {Client} client
 * @param {URLSearchParams} given
 */
async function finish(client, given) {
  const [state, token] = [sessionStorage.getItem(STATE), given.get("id_token")];
  sessionStorage.removeItem(STATE);
  /** @type {Begun | undefined} */
  const begun = await stored((store) => store.get(BEGUN));
  // Otherwise a link could sign its reader in to a stranger's account, and take what they paid in.
  const notOurs = new Problem("That sign-in was not started in this tab, so it was ignored.");
  if (!begun || !state || given.get("state") !== state) throw notOurs;
  await stored((store) => store.delete(BEGUN));
  if (!token) throw new Problem("Google did not sign you in.");
  const { nonce, randomness, ...ephemeral } = begun;
  if (nonceIn(token) !== nonce) throw notOurs;

  const body = { ephemeralPublicKey: begun.publicKey, maxEpoch: begun.maxEpoch, randomness };
  const [{ address }, proof] = await Promise.all([enoki(client, "zklogin", { token }), enoki(client, "zklogin/zkp", { token, body })]);
  await stored((store) => store.put({ ...ephemeral, address, proof }, SESSION));
}

/** @param {string} token */
function nonceIn(token) {
  try {
    return JSON.parse(new TextDecoder().decode(fromBase64(token.split(".")[1] ?? ""))).nonce;
  } catch {
    return undefined;
  }
}

/**
 * @param {Session} session
 * @param {string} network
 * @returns {Account}
 */
function accountOf({ key, publicKey, maxEpoch, address, proof }, network) {
  /** @param {Offer} offer */
  const sign = async ({ signingDigest }) => {
    const signature = new Uint8Array(await crypto.subtle.sign("Ed25519", key, fromHex(signingDigest)));
    return toBase64(zkLoginSignature(proof, maxEpoch, [ED25519_FLAG, ...signature, ...fromBase64(publicKey).slice(1)]));
  };
  const account = sponsored(address, sign);
  return {
    ...account,
    name: `Your Google sign-in, on Sui’s ${network}`,
    sendAll: (recipient) => execute("/api/wallet/sweep", { sender: account.id, recipient }, sign),
    signOut: () => stored((store) => store.delete(SESSION)),
  };
}

/**
 * @param {Client} client
 * @param {string} path
 * @param {{token?: string, body?: object}} request
 */
async function enoki({ enokiPublicKey, network }, path, { token, body }) {
  const headers = { authorization: `Bearer ${enokiPublicKey}`, "content-type": "application/json", ...(token && { "zklogin-jwt": token }) };
  const post = body && { method: "POST", body: JSON.stringify({ network, ...body }) };
  const answer = await fetchWhole(`${ENOKI}/${path}`, { ...post, headers }).catch(() => undefined);
  const [response, said] = [answer?.response, answer && (await jsonIn(answer.body))];
  if (response?.ok && said?.data) return said.data;
  const cause = response ? `refused it (${String(said?.errors?.[0]?.message ?? response.status).slice(0, 200)})` : "cannot be reached";
  throw new Problem(`Enoki, which proves a Google sign-in to Sui, ${cause}.`);
}

/**
 * It settles only if the visitor comes back to this page with the Back button.
 * @param {string} url
 * @returns {Promise<never>}
 */
function leave(url) {
  location.assign(url);
  return new Promise((_, reject) => {
    addEventListener("pageshow", ({ persisted }) => persisted && reject(new Problem("The sign-in was not finished.")));
  });
}
