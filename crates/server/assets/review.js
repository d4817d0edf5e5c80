// Follows a review: it asks how far that has got, and takes the page again when there is news.

import { api, fetchWhole, find, tell } from "./dom.js";
import { swap } from "./swap.js";

const PAUSE_MS = 1000;
const review = find(document, "#review", HTMLElement);
let shown = Number(review.dataset.done);

/** Whether it is still running. */
async function refresh() {
  const { state, done } = await api(`/api/reviews/${review.dataset.id}/progress`);
  if (done !== shown || state !== "RUNNING") {
    const { body } = await fetchWhole(location.pathname);
    const page = new DOMParser().parseFromString(await body.text(), "text/html");
    swap(review, find(page, "#review", HTMLElement));
    [document.title, shown] = [page.title, done];
  }
  document.getElementById("told")?.remove();
  return state === "RUNNING";
}

async function follow() {
  const isRunning = await refresh().catch((problem) => {
    const isGone = problem.code === "review_not_found";
    if (!document.getElementById("told")) {
      tell("no", isGone ? "This review has been deleted." : "The connection is lost. This page catches up when it is back.");
    }
    return !isGone;
  });
  if (isRunning) setTimeout(follow, PAUSE_MS);
}

setTimeout(follow, PAUSE_MS);
