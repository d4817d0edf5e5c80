// Two visitors with keys in their browsers, on the embedded ledger.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { inspect, run } from "./harness.mjs";
import { agree, awaitPayout, balanceIs, button, challenge, propose, stake, unstake, withdraw } from "./money-steps.mjs";

const STATEMENT = "The Quillmere Bridge opened to traffic in 1931. <b>Really</b>";
const FAUCET = "Take 10 SUI of play money";

const idOf = (page) => page.locator(".account-id").innerText();

async function refuses(page, label, typed, submit, words) {
  await page.getByLabel(label).fill(typed);
  await button(page, submit).click();
  await page.locator(".field", { has: page.getByLabel(label) }).getByRole("alert").getByText(words).waitFor();
  assert.equal(await page.getByLabel(label).inputValue(), typed);
}

function alterOnce(page, url, alter) {
  return page.route(url, async (route) => {
    const json = await (await route.fetch()).json();
    alter(json);
    await route.fulfill({ json });
  }, { times: 1 });
}

async function restore(page, text) {
  await page.locator("input[type=file]").setInputFiles({ name: "key", mimeType: "text/plain", buffer: Buffer.from(text) });
}

await run(async ({ keystore, publicKey, asked }, visitor) => {
  const ada = await visitor();
  await ada.goto("/account");
  await button(ada, "Make a key in this browser").waitFor();
  await inspect(ada, "account-new");
  await button(ada, "Make a key in this browser").press("Enter");
  await balanceIs(ada, "0 SUI");
  const adasId = await idOf(ada);

  // Declining signs nothing. A nonce that goes stale meanwhile is replaced, with no second question.
  await button(ada, FAUCET).press("Enter");
  await ada.getByRole("dialog").waitFor();
  await ada.keyboard.press("Escape");
  await ada.getByRole("dialog").waitFor({ state: "detached" });
  await button(ada, FAUCET).click();
  await ada.getByRole("dialog").waitFor();
  const tab = await ada.context().newPage();
  await tab.goto("/account");
  assert.equal(await idOf(tab), adasId);
  await button(tab, FAUCET).click();
  await agree(tab);
  await balanceIs(tab, "10 SUI");
  await tab.close();
  assert.match(await agree(ada), /10 SUI, at once.*play money/s);
  await balanceIs(ada, "20 SUI");
  await ada.locator("[aria-busy]").waitFor({ state: "detached" });

  // If the fresh command's terms differ, the visitor is asked again.
  await button(ada, FAUCET).click();
  await ada.getByRole("dialog").waitFor();
  await ada.route("**/api/ledger/commands", (route) => route.fulfill({ status: 409, json: { error: "expired" } }), { times: 1 });
  await alterOnce(ada, "**/api/ledger/prepare", (prepared) => (prepared.receivesMist = "1"));
  await agree(ada);
  assert.match(await ada.getByRole("dialog").filter({ hasText: "The terms have changed" }).innerText(), /0\.000000001 SUI/);
  await button(ada, "Cancel").click();
  await ada.locator("[aria-busy]").waitFor({ state: "detached" });

  // After an outage or a proxy's error, nobody is told just to pay again.
  for (const answer of [{ status: 503, json: { error: "unavailable", message: "try again" } }, { status: 504, body: "Timeout" }]) {
    await ada.route("**/api/ledger/commands", (route) => route.fulfill(answer), { times: 1 });
    await button(ada, FAUCET).click();
    await agree(ada);
    assert.match(await ada.getByRole("alert").innerText(), /may have gone through/);
  }

  for (const [typed, words] of [["1,5", "in digits"], ["0.1000000001", "9 decimal places"], ["0.09", "at least 0.1 SUI"], ["21", "you have 20 SUI"]]) {
    await refuses(ada, "Stake, in SUI", typed, "Review the stake", words);
  }
  await inspect(ada, "account-empty");
  assert.match(await stake(ada, "1.100000005", "confirm-stake"), /1\.100000005 SUI, held.*pays nothing.*0\.220000001 SUI each time.*1 day later/s);
  await balanceIs(ada, "18.899999995 SUI");

  const proposed = await propose(ada, { statement: STATEMENT, answer: "No, it is false", bond: "0.3" }, "confirm-proposal");
  assert.match(proposed, /<b>Really<\/b>.*0\.3 SUI, if you are challenged and the jury says NO.*All 0\.3 SUI.*says YES.*for 1 day/s);
  const claim = ada.url();
  await ada.goto(`/claims/${asked}`);
  await ada.getByLabel("It cannot be settled").check();
  await inspect(ada, "panel-propose");
  await button(ada, "Review the proposal").click();
  assert.match(await agree(ada), /0\.1 SUI, held.*Nothing: an unresolved.*says YES or NO.*for 90 minutes/s);
  await ada.getByText("This proposal is yours.").waitFor();
  await ada.goto("/account");
  for (const answer of ["NO", "UNRESOLVED"]) await ada.getByText(`You proposed ${answer}.`).waitFor();
  await balanceIs(ada, "18.499999995 SUI");
  await inspect(ada, "account-positions");

  // The second visitor brings a key that the command line wrote.
  const bo = await visitor();
  await bo.goto(claim);
  await restore(bo, "not a key");
  await bo.getByText("That file is not a saved key.").waitFor();
  await inspect(bo, "panel-signed-out");
  await restore(bo, keystore);
  assert.equal(await idOf(bo), publicKey);
  await balanceIs(bo, "10 SUI");
  await refuses(bo, "Why it is wrong", "x".repeat(501), "Review the challenge", "1 to 500 characters");
  await bo.getByLabel("Why it is wrong").fill("The register gives 1931.");
  await refuses(bo, "Pages that show it", "the register", "Review the challenge", "is not a web address");
  await inspect(bo, "panel-challenge");
  await bo.getByLabel("Pages that show it").fill("");
  assert.match(await challenge(bo, "The register gives 1931.", "confirm-challenge"), /0\.3 SUI, if the jury says YES.*All 0\.3 SUI, if the jury says NO/s);

  await bo.goto(`/claims/${asked}`);
  await challenge(bo, "It can be settled.");

  await awaitPayout(bo);
  await balanceIs(bo, "9.6 SUI");
  await inspect(bo, "account-payouts");
  assert.match(await withdraw(bo), /0\.2 SUI, at once/);
  await balanceIs(bo, "9.8 SUI");

  await ada.reload();
  assert.match(await unstake(ada), /now 1\.100000005 SUI, after 1 day/);
  await balanceIs(ada, "18.499999995 SUI");
  await inspect(ada, "account-unstaked");
  // No test waits a day, so this one sees the rules refuse before anything is signed.
  await alterOnce(ada, "**/positions", ({ seats }) => (seats[0].reclaimable = true));
  await ada.reload();
  await button(ada, "Take it back").click();
  await ada.getByRole("alert").getByText("It is too early").waitFor();

  await ada.goto(claim);
  await ada.getByLabel("Why it is wrong").fill("The register is mistaken.");
  await inspect(ada, "panel-appeal");
  await button(ada, "Review the appeal").click();
  const [appealed] = await Promise.all([agree(ada, "confirm-appeal"), ada.waitForEvent("load")]);
  assert.match(appealed, /0\.6 SUI is held as your bond.*if the verdict ends as it is now/s);
  await ada.goto("/account");

  await button(ada, "Forget the key").click();
  const [saved] = await Promise.all([ada.waitForEvent("download"), button(ada, "Save it first").click()]);
  await agree(ada, "confirm-forget");
  await button(ada, "Restore a saved key").waitFor();
  await ada.reload();
  await restore(ada, readFileSync(await saved.path(), "utf8"));
  assert.equal(await idOf(ada), adasId);

  const plain = await visitor();
  await plain.addInitScript(() => Object.defineProperty(globalThis, "isSecureContext", { value: false }));
  await plain.goto("/account");
  await plain.getByText("only over HTTPS and on localhost").waitFor();
  assert.equal(await plain.locator(".signer button").count(), 0);
  return { claimId: claim.split("/").at(-1) };
});
