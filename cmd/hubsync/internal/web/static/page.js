// Adds searching as you type, and keys, to pages that also work without them.
"use strict";

const form = document.querySelector("form");
const pauseBeforeSearch = 120; // milliseconds
let timer;
let running;

async function showResults() {
  running?.abort();
  running = new AbortController();
  const fields = [...new FormData(form)].filter(([, value]) => value !== "");
  const address = `${form.action}?${new URLSearchParams(fields)}`;
  const results = document.getElementById("results");
  try {
    const response = await fetch(address, { signal: running.signal });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    results.replaceChildren(...page.getElementById("results").childNodes);
    document.title = page.title;
    history.replaceState(null, "", address);
  } catch (error) {
    if (error.name !== "AbortError") {
      results.textContent = "hubsync does not answer. Run `hubsync serve`, and open the address that it prints.";
    }
  }
}

form?.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(showResults, pauseBeforeSearch);
});

// Enter in a field goes on to the first result, so that a second Enter opens it.
form?.addEventListener("submit", async (event) => {
  event.preventDefault();
  clearTimeout(timer);
  await showResults();
  document.querySelector("[data-stop]")?.focus();
});

// markHit shows the words that a search found, which may lie deep in a long output.
function markHit() {
  const words = new URLSearchParams(location.search).get("mark");
  const parts = words ? document.querySelectorAll("#focus > :not(summary, .who)") : [];
  for (const part of parts) {
    const texts = document.createTreeWalker(part, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
      const at = texts.currentNode.data.indexOf(words);
      if (at >= 0) {
        const range = new Range();
        const mark = document.createElement("mark");
        range.setStart(texts.currentNode, at);
        range.setEnd(texts.currentNode, at + words.length);
        range.surroundContents(mark);
        mark.scrollIntoView({ block: "center" });
        return;
      }
    }
  }
}

// By then the browser has scrolled to the entry.
window.addEventListener("load", markHit);

function move(step) {
  const stops = [...document.querySelectorAll("[data-stop]")];
  const current = stops.indexOf(document.activeElement);
  const top = document.querySelector("header").offsetHeight;
  const firstInSight = stops.find((stop) => stop.getBoundingClientRect().top >= top);
  (current < 0 ? firstInSight : stops[current + step])?.focus();
}

function startSearch() {
  const field = document.querySelector("input[type=search]");
  if (field) {
    field.focus();
    field.select();
  } else {
    document.querySelector("header a").click();
  }
}

const keys = {
  "/": startSearch,
  j: () => move(1),
  k: () => move(-1),
  n: () => document.querySelector("a[rel=next]")?.click(),
  p: () => document.querySelector("a[rel=prev]")?.click(),
};
const keysInAList = { ArrowDown: keys.j, ArrowUp: keys.k };
const keysInAField = { ArrowDown: keys.j, Escape: () => document.activeElement.blur() };

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || event.target.matches("select")) {
    return;
  }
  let action = keys[event.key];
  if (event.target.matches("input")) {
    action = keysInAField[event.key];
  } else if (event.target.matches(".row")) {
    action ??= keysInAList[event.key];
  }
  if (action) {
    event.preventDefault();
    action();
  }
});
