// A filter keeps what is typed in the search box, whether or not it has been sent.

import { find } from "./dom.js";

const words = find(document, "#q", HTMLInputElement);

function carryWords() {
  for (const link of find(document, ".views", HTMLElement).querySelectorAll("a")) {
    const address = new URL(link.href);
    if (words.value) address.searchParams.set("q", words.value);
    else address.searchParams.delete("q");
    link.href = address.href;
  }
}

words.addEventListener("input", carryWords);
// A browser puts back what was typed, after Back or a reload, and sends no input event for it.
addEventListener("pageshow", carryWords);
carryWords();
