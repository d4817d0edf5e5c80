// The verifier: on its page, as the offline file, and on a verdict.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import { inspect, run } from "./harness.mjs";

const STANDINGS = { VERIFIED: "Verified", FAILED: "Failed", INCOMPLETE: "Incomplete" };

await run(async (input, visitor) => {
  const { trials, offline } = input;
  const page = await visitor();
  await page.goto("/verify");
  await inspect(page, "verify");
  assert.equal(await page.getByLabel("Key to trust").inputValue(), trials.honest.key);
  for (const [name, trial] of Object.entries(trials)) {
    await matchesCommandLine(page, trial);
    await inspect(page, `verify-${name}`);
    if (trial.signatures) await opensVotes(page, trial);
  }
  await refusesBadInput(page, input);

  const copy = await saved(page, "Download the verifier");
  assert.equal(createHash("sha256").update(copy).digest("hex"), offline.sha256);
  const alone = await visitor({ offline: true });
  await alone.goto(pathToFileURL(offline.file).href);
  for (const trial of [trials.honest, trials["changed-entry"], trials.sealed]) await matchesCommandLine(alone, trial);
  await opensVotes(alone, trials.sealed);
  await inspect(alone, "verify-offline");

  await verifiesVerdict(page, input);
  await survivesBrokenAudits(visitor, trials.honest);
});

async function saved(page, link) {
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("link", { name: link }).click()]);
  return readFileSync(await download.path());
}

/** Presses the button, and gives the report's heading or the refusal. */
async function verify(page) {
  await page.getByRole("button", { name: /^Verify/ }).press("Enter");
  await page.locator("case-verifier [aria-busy]").waitFor({ state: "detached" });
  return page.locator(".standing > :first-child, case-verifier [role=alert]").innerText();
}

async function choose(page, { file, key }) {
  await page.getByLabel("Case file").setInputFiles(file);
  await page.getByLabel("Key to trust").fill(key);
  assert.equal(await page.locator(".report").count(), 0);
}

async function matchesCommandLine(page, trial) {
  await choose(page, trial);
  const { error, status, checks } = trial.expected;
  const isUntrusted = checks?.some((it) => it.id === "L2" && it.status === "UNAVAILABLE");
  assert.equal(await verify(page), error ?? (isUntrusted ? "Signed by another key" : STANDINGS[status]));
  assert.doesNotMatch(await page.innerText("case-verifier"), /zip/i);
  if (error) return;
  if (trial.quote) await page.locator(".reasons figure", { hasText: trial.quote }).getByText("Quoted by seat").first().waitFor();
  assert.deepEqual(JSON.parse(await saved(page, "Save it as JSON")), trial.expected);
  assert.equal(await page.locator(".check li").count(), checks.length);
  const problems = (await page.locator(".problems").allTextContents()).join();
  for (const check of checks.filter((it) => ["FAIL", "UNAVAILABLE"].includes(it.status))) {
    assert(problems.includes(check.detail), check.detail);
  }
  const needsNode = checks.some((it) => it.id === "L8" && it.status === "UNAVAILABLE");
  assert.equal(await page.getByText(`--trust ${trial.key} --sui-node URL`).count(), Number(needsNode));
}

async function opensVotes(page, { signatures: [signature, another] }) {
  const open = async (pasted) => {
    await page.getByLabel("Signature of round").fill(pasted);
    await page.getByRole("button", { name: "Open the votes" }).click();
  };
  await open(another);
  await page.getByText("This is not the beacon's signature of round").waitFor();
  assert.equal(await page.locator(".sealed").getByText("Voted").count(), 0);
  // As drand publishes it.
  await open(JSON.stringify({ round: 1, randomness: "ab".repeat(32), signature: signature.slice(2) }));
  await page.getByText("the one that its seat committed to").waitFor();
  assert.equal(await page.locator(".sealed").getByText("Voted NO, 90% confident").count(), 4);
}

async function refusesBadInput(page, { trials: { honest }, huge }) {
  await choose(page, { file: huge, key: honest.key });
  assert.match(await verify(page), /larger than a case file may be/);
  await choose(page, { file: honest.file, key: "0x12" });
  assert.match(await verify(page), /64 hex digits/);
  await choose(page, { file: [], key: "" });
  assert.equal(await verify(page), "Choose a case file.");

  const dataTransfer = await page.evaluateHandle((base64) => {
    const dropped = new DataTransfer();
    dropped.items.add(new File([Uint8Array.from(atob(base64), (it) => it.charCodeAt(0))], "$(dropped).ovcase"));
    return dropped;
  }, readFileSync(honest.file, "base64"));
  await page.dispatchEvent("h1", "drop", { dataTransfer });
  assert.equal(await verify(page), "Incomplete");
  await page.getByText("You named no key").waitFor();
  await page.getByText("openverdict audit FILE --trust KEY --json").waitFor();
}

async function verifiesVerdict(page, { claimId, trials }) {
  await page.goto(`/claims/${claimId}`);
  assert.equal(await verify(page), "Verified");
  assert.deepEqual(JSON.parse(await saved(page, "Save it as JSON")), trials.honest.expected);
  await page.getByText("the key that this server announces").waitFor();
  await page.getByText("have this server ask").click();
  await page.getByRole("button", { name: "Ask again: Seat 1" }).click();
  await page.getByText("The server says: the model now votes").waitFor();
  await page.getByText("The secret ballot").click();
  await page.getByText("The reveal hashes to the commitment").click();
  await inspect(page, "verify-panel");

  for (const [selector, lie] of [["h1", "It opened in 1932."], ["#state .result", "NO"], ["#state .score strong", "99"]]) {
    await page.locator(selector).evaluate((shown, text) => (shown.textContent = text), lie);
    assert.equal(await verify(page), "Not the verdict on this page");
    await page.getByText(`“${lie}” on this page`).waitFor();
  }

  // The server hands out a case that verifies, but of another claim.
  await page.route("**/case", (route) => route.fulfill({ path: trials.sealed.file }));
  await page.getByText("Use a key from somewhere else").click();
  await page.getByLabel("Key to trust").fill(trials.sealed.key);
  assert.equal(await verify(page), "Not the verdict on this page");
  await page.getByText(`The claim is “${claimId}” on this page`).waitFor();
}

/** A stand-in for the audit, whose `reserve` runs these instructions. */
function moduleThatRuns(...instructions) {
  const sized = (...bytes) => [bytes.length, ...bytes];
  const section = (id, ...entry) => [id, ...sized(1, ...entry)];
  const [type, func, exported, code] = [1, 3, 7, 10];
  return gzipSync(Uint8Array.of(
    ...Buffer.from("\0asm"), 1, 0, 0, 0,
    ...section(type, 0x60, 0, 0),
    ...section(func, 0),
    ...section(exported, ...sized(...Buffer.from("reserve")), 0, 0),
    ...section(code, ...sized(0, ...instructions, 0x0b)),
  ));
}

async function survivesBrokenAudits(visitor, honest) {
  const [unreachable, loopForEver] = [[0x00], [0x03, 0x40, 0x0c, 0x00, 0x0b]];
  const page = await visitor();
  const auditedBy = async (body) => {
    await page.route("**/audit.wasm.gz", (route) => route.fulfill({ body }));
    await page.goto("/verify");
    await choose(page, honest);
  };
  await auditedBy("no module");
  assert.match(await verify(page), /could not be loaded.*Nothing was verified/);
  await auditedBy(moduleThatRuns(...unreachable));
  assert.match(await verify(page), /crashed.*Nothing was verified/);

  await page.clock.install();
  await auditedBy(moduleThatRuns(...loopForEver));
  await page.getByRole("button", { name: "Verify" }).click();
  const stopped = page.getByText("The audit was stopped after 60 seconds. Nothing was verified.");
  for (let tries = 0; tries < 2000 && !(await stopped.isVisible()); tries++) await page.clock.fastForward(61_000);
  assert(await stopped.isVisible());
  await page.clock.resume();
  await page.unrouteAll();
  assert.equal(await verify(page), "Verified");
}
