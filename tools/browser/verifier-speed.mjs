// Times "Verify this verdict", from the press to the painted report, in a new Chromium each round.

import assert from "node:assert/strict";
import { json } from "node:stream/consumers";
import { setTimeout as pause } from "node:timers/promises";
import { launch } from "./harness.mjs";

const { url, claimId, rounds, browser: chromium } = await json(process.stdin);
/** Long enough for a page to settle, and shorter than reading a verdict takes. */
const READING_MS = 2000;

async function press(page) {
  const [ms, standing] = await page.evaluate(() => new Promise((resolve) => {
    const verifier = document.querySelector("case-verifier");
    const started = performance.now();
    new MutationObserver((_, observer) => {
      const shown = verifier.querySelector(".standing > :first-child, [role=alert]");
      if (!shown) return;
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => resolve([performance.now() - started, shown.textContent])));
    }).observe(verifier, { childList: true, subtree: true });
    verifier.querySelector("button").click();
  }));
  assert.equal(standing, "Verified");
  return ms;
}

async function onVerdict(work) {
  const browser = await launch(chromium);
  try {
    const page = await browser.newPage();
    await page.goto(`${url}/claims/${claimId}`);
    await pause(READING_MS);
    await work(page);
  } finally {
    await browser.close();
  }
}

const times = { cold: [], first: [], warm: [] };
for (let round = 0; round < rounds; round++) {
  await onVerdict(async (page) => {
    assert.equal(page.workers().length, 0, "the audit was loaded ahead");
    times.cold.push(await press(page));
  });
  await onVerdict(async (page) => {
    await page.locator("case-verifier").scrollIntoViewIfNeeded();
    for (const kind of ["first", "warm"]) {
      await pause(READING_MS);
      times[kind].push(await press(page));
    }
  });
}
console.log(JSON.stringify(times));
