// Who signs: a key in this browser on the embedded ledger, a wallet or Google on Sui.

/**
 * The answer of `GET /api/ledger`.
 * @typedef {{kind: "embedded" | "sui", ledgerKey: string, package: string | null} & Record<string, any>} Config
 */

/**
 * A command that the rules would take now. `POST /api/ledger/prepare` gives one for
 * `{signer, action}`, and `POST /api/agents/stake/prepare` for a stake.
 * @typedef {object} Prepared
 * @property {{version: number, ledger: string, expiresAtMs: number, command: any}} message
 * @property {string} signingBytes The message's BCS with its domain, in Base64.
 * @property {string} [reservationId] Only a stake has one, for `/api/agents/stake/confirm`.
 * @property {string} [role] Of a stake's seat.
 * @property {string} [paysMist] What any other command takes from the balance.
 * @property {string} [receivesMist] What it adds.
 */

/**
 * @typedef {object} Account
 * @property {string} id In hex with `0x`: a public key, or a wallet's Sui address.
 * @property {string} name What holds the key, such as "Slush".
 * @property {() => Promise<bigint>} balance In MIST.
 * @property {(prepared: Prepared) => Promise<unknown>} send Signs it, and resolves once it is on the
 *   ledger. It rejects with the server's error as `api()` threw it, so that a lapsed command can be
 *   prepared again, or with an `Error` whose message is fit to show.
 * @property {() => Promise<void>} signOut
 * @property {(replace: (account: Account | null) => void) => void} [watch] Hears once that the
 *   wallet, or another tab, has taken this account away.
 * @property {(recipient: string) => Promise<unknown>} [sendAll] Where no wallet can move its coins.
 * @property {() => Promise<string>} [backup] The secret, where signing out destroys it.
 */

/**
 * @typedef {object} Way
 * @property {string} name The label of its button.
 * @property {string} [unavailable] Why it cannot be used here, shown in place of its button.
 * @property {() => Promise<Account | null>} restore The last visit's account, with no prompt.
 * @property {() => Promise<Account>} connect Called from a click.
 * @property {(backup: string, fileName: string) => Promise<Account>} [load] Takes what `backup` gave.
 */

/**
 * The ways to sign on this server's ledger.
 * @param {Config} config
 * @returns {Promise<Way[]>}
 */
export async function waysOf(config) {
  const names = config.kind === "sui" ? ["wallet", "google"] : ["browser-key"];
  /** @type {{ways(config: Config): Way[] | Promise<Way[]>}[]} */
  const modules = await Promise.all(names.map((name) => import(`./${name}.js`)));
  return (await Promise.all(modules.map(({ ways }) => ways(config)))).flat();
}
