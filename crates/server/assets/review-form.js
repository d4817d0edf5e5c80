// Sends a draft without leaving the page, so that a refusal keeps the files that were chosen.

import { Problem, fetchWhole, find, jsonIn, onSubmit, sentence } from "./dom.js";

/** The files go up, and the draft is read, before there is any answer. */
const SENDING_MS = 600_000;

if (document.getElementById("review")) {
  const form = find(document, "#review", HTMLFormElement);
  onSubmit(form, async (data) => {
    const sizes = Array.from(data.values(), (value) => (value instanceof File ? value.size : value.length));
    const most = Number(form.dataset.most);
    if (sizes.reduce((sum, size) => sum + size, 0) > most) {
      throw new Problem(`The files together may have ${most / 2 ** 20} MiB.`, { field: "sources" });
    }
    const sent = await fetchWhole("/api/reviews", { method: "POST", body: data, silenceMs: SENDING_MS }).catch(() => {
      throw new Problem("The server cannot be reached, or does not answer. Try again.");
    });
    const answer = await jsonIn(sent.body);
    if (!sent.response.ok) {
      const { field, message = `the server answered ${sent.response.status}` } = answer ?? {};
      throw new Problem(sentence(message.replace(`${field}: `, "")), { field });
    }
    location.assign(`/reviews/${answer.reviewId}`);
  });
}
