// Runs a test in Chromium. It fails on a script error, a breach of the Content-Security-Policy, or a
// request to an origin that the test did not name.

import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { readFileSync } from "node:fs";
import { chromium } from "playwright-core";

const AXE = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");
/** Only a test that is failing waits this long. */
const PATIENCE_MS = 120_000;
const DESK = { width: 1200, height: 900 };
const PHONE = { width: 360, height: 740 };

export function launch(executablePath) {
  // Not even a mocked origin's name is looked up.
  const loopbackOnly = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"];
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic", ...loopbackOnly] });
}

/**
 * Gives `test` the JSON on standard input, and `visitor(options)`, which opens a page in a new profile.
 * Paths are relative to the input's `url`. It prints what `test` returns.
 */
export async function run(test) {
  const input = await json(process.stdin);
  const origins = [input.url, ...(input.otherOrigins ?? [])].filter(Boolean);
  const browser = await launch(input.browser);
  const faults = [];
  const visitor = async (options = {}) => {
    if (options.baseURL) origins.push(options.baseURL);
    const context = await browser.newContext({ baseURL: input.url, viewport: DESK, ...options });
    context.setDefaultTimeout(PATIENCE_MS);
    context.on("weberror", (thrown) => faults.push(thrown.error().stack));
    context.on("console", (line) => {
      // Tests provoke refusals and outages on purpose.
      const isFault = line.type() === "error" && !line.text().startsWith("Failed to load resource");
      if (isFault) faults.push(line.text());
    });
    context.on("response", (response) => {
      if (response.url().includes("/assets/") && response.status() >= 400) faults.push(`no ${response.url()}`);
    });
    context.on("request", (request) => {
      const { protocol, origin } = new URL(request.url());
      if (protocol.startsWith("http") && !origins.includes(origin)) faults.push(`asked for ${request.url()}`);
    });
    return context.newPage();
  };
  try {
    const result = await test(input, visitor);
    assert.deepEqual(faults, []);
    console.log(JSON.stringify(result ?? null));
  } catch (failure) {
    console.error(faults.join("\n"));
    for (const page of browser.contexts().flatMap((context) => context.pages())) {
      console.error(`${page.url()}\n${(await page.innerText("body")).slice(0, 1500)}\n`);
    }
    throw failure;
  } finally {
    await browser.close();
  }
}

/** Checks the page as it stands with axe, narrow and dark and then wide and light. */
export async function inspect(page, name) {
  if (!(await page.evaluate(() => "axe" in globalThis))) await page.evaluate(AXE);
  for (const [size, colorScheme] of [[PHONE, "dark"], [DESK, "light"]]) {
    await page.setViewportSize(size);
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    if (process.env.SCREENSHOTS) {
      const path = join(process.env.SCREENSHOTS, `${name}-${colorScheme}.png`);
      await page.screenshot({ path, fullPage: true, caret: "initial" });
    }
    const found = await page.evaluate(async () => ({
      overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
      faults: (await globalThis.axe.run({ resultTypes: ["violations"], preload: false })).violations
        .filter(({ impact }) => impact === "serious" || impact === "critical")
        .map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`),
    }));
    assert.deepEqual(found, { overflow: 0, faults: [] }, `${name} at ${size.width} px: ${JSON.stringify(found)}`);
  }
}
