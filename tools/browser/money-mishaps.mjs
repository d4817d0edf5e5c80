// Money, when someone else is first, a reply is lost, a request hangs or a key goes astray.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { inspect, run } from "./harness.mjs";
import { agree, balanceIs, button, stake } from "./money-steps.mjs";

const FAUCET = "Take 10 SUI of play money";

async function funded(page) {
  await page.goto("/account");
  await button(page, "Make a key in this browser").click();
  await button(page, FAUCET).click();
  await agree(page);
  await balanceIs(page, "10 SUI");
  return page;
}

/** The server takes the next such request, and its answer is lost. */
function loseReply(page, url) {
  return page.route(url, async (route) => {
    await route.fetch();
    await route.abort();
  }, { times: 1 });
}

/** Signs what `review` offers, and is told that it may have gone through. */
async function sendInDoubt(page, review) {
  await button(page, review).click();
  await agree(page);
  await page.getByRole("alert").getByText("may have gone through").waitFor();
}

/** Both open the confirmation, and then both agree. */
async function race([first, second], path, review, refusal) {
  for (const page of [first, second]) {
    await page.goto(path);
    await review(page);
    await page.getByRole("dialog").waitFor();
  }
  await Promise.all([agree(first), first.waitForEvent("load")]);
  await agree(second);
  await second.getByRole("alert").getByText(refusal).waitFor();
}

async function someoneIsFirst({ ada, bo, cy, asked }) {
  await race([ada, cy], `/claims/${asked}`, async (page) => {
    await page.getByLabel("No, it is false").check();
    await button(page, "Review the proposal").click();
  }, "Someone else proposed an answer first");
  await race([bo, cy], `/claims/${asked}`, async (page) => {
    await page.getByLabel("Why it is wrong").fill("It did open then.");
    await button(page, "Review the challenge").click();
  }, "Someone else challenged this answer first");
  await inspect(cy, "panel-refused");
}

async function lostBond({ ada, asked }) {
  await ada.goto(`/claims/${asked}`);
  await ada.locator("#state .result").waitFor();
  await ada.goto("/account");
  assert.match(await ada.locator(".history li", { hasText: "You lost your bond" }).innerText(), /Quillmere.*0\.1 SUI/s);
  await inspect(ada, "account-history");
}

async function lostReply({ cy }) {
  await cy.goto("/account");
  await cy.getByLabel("Statement").fill("The ferry was blue.");
  await cy.getByLabel("No, it is false").check();
  await cy.getByLabel("Bond, in SUI").fill("1");
  await loseReply(cy, "**/api/ledger/commands");
  await sendInDoubt(cy, "Review the proposal");
  await button(cy, "Review the proposal").click();
  await cy.getByText("This proposal is yours.").waitFor();

  await cy.goto("/account");
  await cy.getByLabel("Stake, in SUI").fill("2");
  await loseReply(cy, "**/api/agents/stake/confirm");
  await sendInDoubt(cy, "Review the stake");
  await button(cy, "Review the stake").click();
  await cy.getByText("did go through, so nothing more was staked").waitFor();
  await balanceIs(cy, "7 SUI");
}

/** Another stake in between is no sign that this one went through. */
async function lostRequest({ cy }) {
  await cy.route("**/api/agents/stake/confirm", (route) => route.abort(), { times: 1 });
  await cy.getByLabel("Stake, in SUI").fill("3");
  await sendInDoubt(cy, "Review the stake");
  for (const amount of ["1", "3"]) await stake(cy, amount);
  await balanceIs(cy, "3 SUI");
}

async function twoTabs({ bo }) {
  const tabs = [[bo, "1"], [await bo.context().newPage(), "5"]];
  for (const [tab, amount] of tabs) {
    await tab.goto("/account");
    await tab.getByLabel("Stake, in SUI").fill(amount);
    await button(tab, "Review the stake").click();
    await tab.getByRole("dialog").waitFor();
  }
  for (const [tab, amount] of tabs) {
    await agree(tab);
    await tab.getByText(`You staked ${amount} SUI.`).waitFor();
  }
  await balanceIs(tabs[1][0], "3.9 SUI");
}

async function noPromiseOfRewards({ bo }) {
  for (const path of ["/jurors", "/account"]) {
    await bo.goto(path);
    assert.doesNotMatch(await bo.innerText("main"), /\bearns?\b|rewards/i, path);
  }
}

async function keyAstray({ ada }) {
  const tab = await ada.context().newPage();
  for (const page of [ada, tab]) await page.goto("/account");
  await button(tab, FAUCET).waitFor();
  await button(ada, "Forget the key").click();
  const [saved] = await Promise.all([ada.waitForEvent("download"), button(ada, "Save it first").click()]);
  await agree(ada);
  await button(tab, "Restore a saved key").waitFor();

  const sound = readFileSync(await saved.path(), "utf8");
  const buffer = Buffer.from(sound.slice(0, 20) + (sound[20] === "A" ? "B" : "A") + sound.slice(21));
  const restore = (name) => ada.locator("input[type=file]").setInputFiles({ name, mimeType: "text/plain", buffer });
  await restore(saved.suggestedFilename());
  await ada.getByText("That file is damaged").waitFor();
  await restore("renamed");
  await ada.getByRole("dialog").getByText("This key has never been used here").waitFor();
}

async function hang({ cy }) {
  await cy.clock.install();
  await cy.goto("/account");
  await cy.route("**/api/ledger/commands", () => {});
  await button(cy, FAUCET).click();
  await Promise.all([cy.waitForRequest("**/api/ledger/commands"), agree(cy)]);
  await cy.clock.fastForward(31_000);
  await cy.getByRole("alert").getByText("may have gone through").waitFor();
}

await run(async ({ asked }, visitor) => {
  const [ada, bo, cy] = await Promise.all([0, 1, 2].map(async () => funded(await visitor())));
  for (const step of [someoneIsFirst, lostBond, lostReply, lostRequest, twoTabs, noPromiseOfRewards, keyAstray, hang]) {
    await step({ ada, bo, cy, asked });
  }
});
