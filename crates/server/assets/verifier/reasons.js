// Why the verdict is what it is: the quotes that the audit found, and each juror's words.

import { h } from "../dom.js";
import { voteOf } from "./runs.js";

/** @import {RevealedRun} from "./auditor.js" */

const inWords = new Intl.ListFormat("en-GB");

/**
 * @param {string | null} why
 * @param {RevealedRun[]} runs
 */
export function reasonsOf(why, runs) {
  const cited = runs.flatMap((run) => run.quotes.map((it) => ({ ...it, run })));
  const distinct = [...Map.groupBy(cited, ({ url, quote }) => JSON.stringify([url, quote])).values()];
  const quotes = distinct.toSorted((a, b) => b.length - a.length).map((same) => {
    const [{ quote, url, location }] = same;
    const seats = [...new Set(same.map(({ run }) => String(run.seat)))];
    return h("li", {}, h("figure", {},
      h("blockquote", { dir: "auto" }, quote),
      h("figcaption", { class: "small muted" }, sourceOf(url), location && h("bdi", {}, `, ${location}`),
        `. Quoted by ${seats.length === 1 ? "seat" : "seats"} ${inWords.format(seats)}.`)));
  });
  const ballots = runs.map((run) => h("li", {},
    h("p", {}, h("strong", {}, `${run.round === 1 ? "Seat" : "Second vote, seat"} ${run.seat}`), `: ${voteOf(run)} `, h("bdi", { class: "small muted" }, run.modelId)),
    h("blockquote", { dir: "auto" }, run.reasoning)));
  return h("div", { class: "reasons" },
    why && h("p", { class: "serif", dir: "auto" }, why),
    quotes.length ? h("ul", { class: "ruled" }, quotes) : h("p", { class: "muted" }, "No juror quoted a passage that was found in its source."),
    h("details", {}, h("summary", {}, "Each juror’s vote and reasons"), h("ul", { class: "ruled" }, ballots)));
}

/**
 * An address is a stranger's text, so only one on the web becomes a link.
 * @param {string} url
 */
function sourceOf(url) {
  const name = h("bdi", {}, url);
  return /^https?:\/\//.test(url) ? h("a", { href: url, rel: "nofollow noopener noreferrer ugc" }, name) : name;
}
