// Claims that are stranded, held, damaged or lapsed, and the search for them.

import assert from "node:assert/strict";
import { inspect, run } from "./harness.mjs";

const JARGON = /os error|api_key_env|127\.0\.0\.1|error sending/;

const listed = (page) => page.locator(".claims .statement").allInnerTexts();

async function deadHost(page, { stranded }) {
  await page.goto(`/claims/${stranded}`);
  await page.getByRole("heading", { name: "A juror’s model is not answering" }).waitFor();
  assert.match(await page.innerText("#state"), /keeps trying.*a new jury is drawn.*stops trying/s);
  await inspect(page, "claim-dead-host");
}

async function heldClaim(page, { held: { url, id } }) {
  await page.goto(`${url}/claims/${id}`);
  await page.getByText("It is held back.").waitFor();
  assert.match(await page.innerText("#state"), /are not answering.*closed without a verdict.*stops trying/s);
  assert.doesNotMatch(await page.innerText("main"), JARGON);
  assert.match(await page.innerText("#asked"), /set when the claim leaves the queue/);
  await inspect(page, "claim-held");
  await page.goto(`${url}/status`);
  assert.doesNotMatch(await page.innerText("main"), JARGON);
}

async function queuedClaim(page, { held: { url, statement } }) {
  await page.goto(`${url}/claims`);
  assert.deepEqual(await listed(page), [statement]);
  await inspect(page, "board-queued");

  await page.goto(url);
  const place = () => page.getByRole("button", { name: "Ask the jury" }).evaluate((it) => it.getBoundingClientRect().top + scrollY);
  const before = await place();
  await page.getByLabel("Statement").fill(`“${statement}”`);
  await page.locator("#earlier").getByRole("link", { name: statement }).waitFor();
  assert.equal(await place(), before);
  await inspect(page, "home-asked-before");
}

async function failedAudit(page, { damaged }) {
  await page.goto("/claims");
  assert.match(await page.locator(".claims li", { has: page.locator(`[href$="${damaged}"]`) }).innerText(), /^Failed audit/i);
}

async function askAgain(page, { lapsed: { id, asked } }) {
  await page.goto(`/claims/${id}`);
  await page.getByRole("link", { name: "Put it to a jury" }).click();
  const fields = ["statement", "criteria", "text", "urls"].map((name) => page.inputValue(`#ask [name=${name}]`));
  assert.deepEqual(await Promise.all(fields), [asked.statement, asked.resolutionCriteria, asked.text, asked.urls[0]]);
}

async function search(page, { long, chinese }) {
  for (const [words, found] of [[long, long], ["arch", long], ["cafe", long], ["大桥", chinese]]) {
    await page.goto(`/claims?${new URLSearchParams({ q: words })}`);
    assert.deepEqual(await listed(page), [found], words);
  }
  await page.goto("/claims");
  await page.getByRole("searchbox").fill("arches");
  await page.getByRole("link", { name: "Awaiting a proposal" }).click();
  await page.waitForURL(/show=unproposed/);
  assert.deepEqual([await page.getByRole("searchbox").inputValue(), await listed(page)], ["arches", [long]]);
}

async function invisibleStatement(page) {
  await page.goto("/");
  await page.getByLabel("Statement").fill("\u200b".repeat(6));
  await page.getByRole("button", { name: "Ask the jury" }).click();
  await page.locator("#statement-error").getByText("write it in words").waitFor();
}

async function moneyInTheReference(page) {
  await page.goto("/docs/api/types");
  assert.doesNotMatch(await page.textContent("main"), /object or object/);
  assert.match(await page.textContent("main"), /exactly one of these fields.*withdraw.*ticketId/s);
  const fields = await page.locator(".fields > div", { has: page.locator("> dt > code", { hasText: /^bond$/ }) }).allTextContents();
  const inSui = fields.filter((it) => it.includes("SUI"));
  assert(inSui.length > 0 && inSui.every((it) => it.includes("MIST")), fields.join("\n"));
}

await run(async (input, visitor) => {
  const page = await visitor();
  for (const step of [heldClaim, queuedClaim, failedAudit, askAgain, search, invisibleStatement, moneyInTheReference, deadHost]) {
    await step(page, input);
  }
});
