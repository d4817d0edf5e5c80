// <case-verifier> audits a file that the reader chooses, or with `data-claim` the verdict on its page.

import { Problem, clearErrors, find, onSubmit } from "../dom.js";
import { ask, download, prepare, rehearse } from "./auditor.js";
import { reportOf } from "./report.js";

/** @import {Findings} from "./auditor.js" */

/**
 * Where the record and the page's own words disagree.
 * @param {Findings} findings
 * @param {string} claimId
 */
function differencesFromPage({ report }, claimId) {
  // A record that could not be read this far is not verified in any case.
  if (report.claimId === null) return [];
  const shown = (/** @type {string} */ selector) => document.querySelector(selector)?.textContent ?? null;
  const words = (/** @type {string | null} */ text) => text?.replace(/\s+/g, " ") ?? null;
  const [score, exact] = [shown("#state .score strong"), report.truthScoreBps === null ? null : report.truthScoreBps / 100];
  // The page shows a whole number.
  const isRounded = exact !== null && [Math.floor(exact), Math.ceil(exact)].some((whole) => String(whole) === score);
  const pairs = [
    ["claim", claimId, report.claimId],
    ...(report.statement === null ? [] : [["statement", words(shown("h1")), words(report.statement)]]),
    ["result", words(shown("#state .result")), report.answer === null ? report.result : `“${words(report.answer)}”`],
    ["Truth Score", score, isRounded ? score : (exact?.toString() ?? null)],
  ];
  const quoted = (/** @type {string | null} */ text) => (text === null ? "none" : `“${text}”`);
  return pairs
    .filter(([, onPage, onRecord]) => onPage !== onRecord)
    .map(([name, onPage, onRecord]) => `The ${name} is ${quoted(onPage)} on this page, and ${quoted(onRecord)} on record.`);
}

/** @param {HTMLInputElement} input */
function takeDrops(input) {
  const hasFiles = (/** @type {DragEvent} */ event) => event.dataTransfer?.types.includes("Files");
  document.addEventListener("dragover", (event) => {
    if (hasFiles(event)) event.preventDefault();
  });
  document.addEventListener("drop", (event) => {
    const file = event.dataTransfer?.files[0];
    if (!file) return;
    event.preventDefault();
    const first = new DataTransfer();
    first.items.add(file);
    input.files = first.files;
    input.dispatchEvent(new Event("input", { bubbles: true }));
  });
}

class CaseVerifier extends HTMLElement {
  connectedCallback() {
    const form = find(this, "form", HTMLFormElement);
    const place = find(this, "[data-report]", HTMLElement);
    const { claim, serverKey, settings } = this.dataset;
    const { measuredJury, maxFileBytes, quicknetUrl } = JSON.parse(settings ?? "");
    const casePath = `/api/claims/${claim}/case`;
    /** @type {(key: unknown, policy?: string) => object} */
    const request = (key, policy) => ({ audit: { key, policy, measuredJury } });
    if (claim) {
      // The audit is megabytes, so it is fetched only for a reader who comes near.
      new IntersectionObserver((seen, observer) => {
        if (!seen.some((it) => it.isIntersecting)) return;
        observer.disconnect();
        rehearse(casePath, request(""));
      }, { rootMargin: "600px" }).observe(form);
    } else {
      const chooser = find(form, "[name=file]", HTMLInputElement);
      chooser.addEventListener("input", () => chooser.files?.[0] && rehearse(chooser.files[0], request("")));
      takeDrops(chooser);
      prepare();
    }

    // A report never stands beside a file or a key that it is not about.
    let edits = 0;
    form.addEventListener("input", () => {
      edits += 1;
      clearErrors(form);
      place.replaceChildren();
    });

    onSubmit(form, async (data) => {
      const editsBefore = edits;
      place.replaceChildren();
      prepare();
      const file = claim ? new File([await download(casePath)], `${claim}.ovcase`) : data.get("file");
      if (!(file instanceof File) || !file.name) throw new Problem("Choose a case file.", { field: "file" });
      if (file.size > maxFileBytes) throw new Problem(`${file.name} is larger than a case file may be, which is ${maxFileBytes / 2 ** 20} MiB.`, { field: "file" });
      const policy = data.get("policy");
      const hasPolicy = policy instanceof File && policy.name !== "";
      if (hasPolicy && policy.size > 2 ** 20) throw new Problem("A policy has at most 1 MiB.", { field: "policy" });
      const findings = await ask(file, request(data.get("key"), hasPolicy ? await policy.text() : undefined));
      if (edits !== editsBefore) return;
      const differences = claim ? differencesFromPage(findings, claim) : undefined;
      place.append(reportOf({ file, findings, differences, serverKey, quicknetUrl, headings: claim ? ["h3", "h4", "h5"] : ["h2", "h3", "h4"] }));
      const standing = find(place, ".standing", HTMLElement);
      find(standing, "[tabindex]", HTMLElement).focus({ preventScroll: true });
      standing.scrollIntoView({ block: "nearest" });
    });
  }
}

customElements.define("case-verifier", CaseVerifier);
