// A claim, from the form to its verified verdict. The jury waits at each gate until it is opened.

import assert from "node:assert/strict";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { inspect, run } from "./harness.mjs";

await run(async (input, visitor) => {
  const line = await breakableLine(new URL(input.url));
  try {
    return await watch(input, (options) => visitor({ baseURL: line.url, ...options }), line);
  } finally {
    line.close();
  }
});

async function watch({ claim, gates }, visitor, line) {
  const openGate = () => fetch(gates);
  const page = await visitor();
  const sealed = (count) => page.locator("#jury").getByText("Vote sealed").nth(count - 1).waitFor();
  const announced = (words) => page.locator("#announcer[aria-live=polite]").getByText(words).waitFor({ state: "attached" });
  await page.goto("/");
  await page.getByLabel("Statement").fill(claim);
  await page.getByRole("button", { name: "Ask the jury" }).click();
  await sealed(3);
  await page.getByText("Searched for support").nth(4).waitFor();
  const path = new URL(page.url()).pathname;
  assert.match(await page.title(), /^Pending: /);
  assert.doesNotMatch(await page.innerText("#jury"), /\b(YES|NO)\b/);
  await inspect(page, "claim-research");

  await page.reload();
  await sealed(3);
  const juror = page.locator("#jury a").first();
  await juror.focus();
  await page.locator("#asked").evaluate((part) => (part.isUntouched = true));
  await openGate();
  await sealed(4);
  await page.getByText("Searched for objections").nth(4).waitFor();
  assert(await juror.evaluate((link) => link === document.activeElement));
  assert(await page.locator("#asked").evaluate((part) => part.isUntouched));

  const plain = await visitor({ javaScriptEnabled: false });
  await plain.goto(path);
  await plain.getByRole("heading", { name: "The jurors are researching" }).waitFor();

  line.cut();
  await page.getByRole("status").getByText("The connection is lost").waitFor();
  await openGate();
  await inspect(page, "claim-offline");
  line.mend();
  await announced("No verdict yet: The jury is debating");
  await page.getByRole("status").getByText("Live.").waitFor();
  await page.locator(".turns > li").nth(4).waitFor();
  // One juror or two, by the order in which the seats first called their models.
  await page.getByText("Changed its mind, from NO to YES").first().waitFor();
  await inspect(page, "claim-debate");

  // From here on, all that is above the second seat grows, and its own markup changes.
  const research = page.locator("#seat-2-1-research summary");
  const top = () => page.locator("#seat-2").evaluate((seat) => Math.round(seat.getBoundingClientRect().top));
  await research.press("Enter");
  await page.locator("#seat-2").evaluate((seat) => scrollBy(0, seat.getBoundingClientRect().top + 20));
  const before = await top();
  await openGate();
  await announced("The jurors are voting again");
  await sealed(4);
  assert.equal(await page.locator("#state .result, #votes").count(), 0);
  await openGate();
  await announced("Final: YES. The jury found this statement true.");
  await page.locator("#told").getByText("This claim has ended.").waitFor();
  assert(Math.abs((await top()) - before) <= 2, `the page moved from ${before} to ${await top()}`);
  assert(await research.evaluate((summary) => summary === document.activeElement && summary.parentElement.open));
  assert.match(await page.title(), /^Verdict YES: /);
  assert.equal(await page.locator("#connection").count(), 0);

  await page.locator("case-verifier:defined").getByRole("button", { name: "Verify this verdict" }).press("Enter");
  await page.locator(".standing").getByText("Verified", { exact: true }).waitFor();
  await inspect(page, "claim-verdict");

  await plain.getByRole("link", { name: "Refresh it" }).click();
  await plain.getByRole("img", { name: /NO, 90% confident, and then YES/ }).waitFor();
  const quote = await plain.locator("#evidence mark").first().innerText();
  const archived = await plain.getByRole("link", { name: "Read the archived page" }).first().getAttribute("href");
  await page.goto(archived);
  assert.deepEqual((await page.locator("mark:has(:target)").innerText()).split(/\s+/), quote.split(/\s+/));
  await inspect(page, "claim-source");
  return path;
}

/** A relay to the server. Chromium's own offline mode leaves an open stream running. */
async function breakableLine({ hostname, port }) {
  const sockets = new Set();
  let isCut = false;
  const relay = createServer((near) => {
    if (isCut) return near.destroy();
    const far = connect(port, hostname);
    for (const [from, to] of [[near, far], [far, near]]) {
      sockets.add(from);
      from.on("error", () => to.destroy()).pipe(to);
    }
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  const cut = () => {
    isCut = true;
    for (const socket of sockets) socket.destroy();
  };
  return {
    url: `http://127.0.0.1:${relay.address().port}`,
    cut,
    mend: () => (isCut = false),
    close: () => {
      cut();
      relay.close();
    },
  };
}
