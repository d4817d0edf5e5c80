// Reviews a draft from the form, with and without scripts. It returns the saved report's first section.

import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";

import { inspect, run } from "./harness.mjs";

await run(async ({ draft, source, report }, visitor) => {
  const page = await visitor();
  await page.goto("/reviews");
  await page.getByLabel("Sources").setInputFiles(source);
  await page.getByLabel("Or paste its text").fill("Is it not lovely?");
  await page.getByRole("button", { name: "Review it" }).click();
  await page.getByRole("alert").getByText("no checkable claim").waitFor();
  await inspect(page, "review-form");

  await page.getByLabel("Or paste its text").fill("");
  await page.getByLabel("The draft", { exact: true }).setInputFiles(draft);
  await page.getByRole("button", { name: "Review it" }).click();
  await page.getByRole("status").getByText("of 4 checked").waitFor();
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("link", { name: "Save the report" }).click()]);
  await download.saveAs(report);
  await page.locator("#claim-2").getByText("minutes.md").waitFor();
  await inspect(page, "review-page");

  await page.getByText("Publish it").click();
  await page.getByRole("button", { name: "Publish for anyone" }).click();
  await page.getByRole("link", { name: "its public page" }).click();
  await page.locator("#claim-2").waitFor();
  assert.equal(await page.getByText("Delete it").count(), 0);

  const plain = await visitor({ javaScriptEnabled: false });
  await plain.goto("/reviews");
  await plain.getByRole("link", { name: "A bridge story" }).waitFor();
  await plain.getByLabel("Or paste its text").fill("The Quillmere Bridge opened in 1931.");
  await plain.getByRole("button", { name: "Review it" }).click();
  await plain.getByText("Delete it").click();
  await plain.getByRole("button", { name: "Delete the draft" }).click();
  await plain.getByRole("heading", { name: "Review a draft" }).waitFor();

  await page.goto(pathToFileURL(report).href);
  await page.locator(".draft").getByText("<img src=x").waitFor();
  await inspect(page, "review-report");
  return page.locator("h2").first().innerText();
});
