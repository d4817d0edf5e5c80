// Playwright drives only its own build of Firefox, so this uses Puppeteer and WebDriver BiDi.

import assert from "node:assert/strict";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import { launch } from "puppeteer-core";

/** Only a test that is failing waits this long. */
const PATIENCE_MS = 120_000;

const input = await json(process.stdin);
// It looks up no name, so none of its own services is called.
const extraPrefsFirefox = { "network.proxy.type": 0, "network.dns.disabled": true };
const browser = await launch({ browser: "firefox", executablePath: input.browser, timeout: PATIENCE_MS, extraPrefsFirefox });
const page = await browser.newPage();
const faults = [];
page.setDefaultTimeout(PATIENCE_MS);
page.on("pageerror", (error) => faults.push(error.message));

async function textOf(selector) {
  return (await page.waitForSelector(selector)).evaluate((element) => element.innerText);
}

async function verify() {
  await page.locator("case-verifier:defined button.primary").click();
  return textOf(".standing > :first-child, case-verifier [role=alert]");
}

async function inspect(name) {
  for (const width of [360, 1200]) {
    await page.setViewport({ width, height: 900 });
    if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, `firefox-${name}-${width}.png`), fullPage: true });
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth - document.documentElement.clientWidth), 0);
  }
}

async function verifyFile(address, file) {
  await page.goto(address);
  await (await page.waitForSelector("case-verifier input[type=file]")).uploadFile(file);
  await page.locator("case-verifier input.mono").fill(input.key);
  return verify();
}

try {
  await page.goto(input.url);
  await page.type("#statement", input.claim);
  await Promise.all([page.waitForNavigation(), page.click("#ask button.primary")]);
  assert.equal(await textOf("#state .result"), "YES");
  assert.equal(await verify(), "Verified");
  await inspect("verdict");

  for (const address of [`${input.url}/verify`, pathToFileURL(input.offline).href]) {
    assert.match(await verifyFile(address, input.changed), /was changed, damaged or cut short/);
    assert.equal(await verifyFile(address, input.honest), "Verified");
    assert.match(await textOf(".reasons figcaption"), /Quoted by seat/);
  }
  await inspect("verifier");
  assert.deepEqual(faults, []);
  console.log("null");
} catch (failure) {
  console.error(faults.join("\n"), page.url(), (await textOf("body")).slice(0, 1500));
  throw failure;
} finally {
  await browser.close();
}
