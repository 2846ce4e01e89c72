// Adds searching as you type, keys, copying and links without the token to pages that also work without them.
"use strict";

// guard.go says why the token is kept like this.
const token = new URLSearchParams(location.search).get("token");
localStorage.setItem("token", token);

function withToken(address) {
  const changed = new URL(address, location);
  changed.searchParams.set("token", token);
  return changed;
}

function withoutToken(address) {
  const changed = new URL(address, location);
  changed.searchParams.delete("token");
  return changed.pathname + changed.search + changed.hash;
}

function prepare(part) {
  for (const link of part.querySelectorAll("a[href^='/']")) {
    link.setAttribute("href", withoutToken(link.getAttribute("href")));
  }
  for (const command of part.querySelectorAll(".copy")) {
    Object.assign(command, { tabIndex: 0, role: "button", title: "Copy" });
  }
}

prepare(document);
history.replaceState(null, "", withoutToken(location));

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
  results.ariaBusy = true;
  try {
    const response = await fetch(address, { signal: running.signal });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    results.replaceChildren(...page.getElementById("results").childNodes);
    results.ariaBusy = false;
    prepare(results);
    document.title = page.title;
    history.replaceState(null, "", withoutToken(address));
  } catch (error) {
    if (error.name !== "AbortError") {
      results.ariaBusy = false;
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
  const words = document.getElementById("focus")?.dataset.mark;
  const parts = words ? document.querySelectorAll("#focus > :not(summary, .who, .facts)") : [];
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

const allStops = () => [...document.querySelectorAll("[data-stop]")];
const placeKey = () => `place ${location.pathname}${location.search}`;

// The browser cannot keep the place itself, because going back takes a second request, with the token.
window.addEventListener("pagehide", () => {
  const stop = allStops().indexOf(document.activeElement.closest(".row")?.querySelector("[data-stop]")
    ?? document.activeElement);
  sessionStorage.setItem(placeKey(), JSON.stringify({ stop, top: scrollY }));
});

function returnToPlace() {
  const place = sessionStorage.getItem("returning") && JSON.parse(sessionStorage.getItem(placeKey()));
  sessionStorage.removeItem("returning");
  if (place) {
    document.activeElement.blur();
    allStops()[place.stop]?.focus({ preventScroll: true });
    scrollTo(0, place.top);
  }
}

// By then the browser has scrolled to the entry.
window.addEventListener("load", () => {
  markHit();
  returnToPlace();
});

async function copy(command) {
  await navigator.clipboard.writeText(command.textContent);
  command.classList.add("copied");
  setTimeout(() => command.classList.remove("copied"), 1500);
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='/']");
  if (event.target.matches(".copy")) {
    copy(event.target);
  } else if (link && !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey)) {
    event.preventDefault();
    location.assign(withToken(link.getAttribute("href")));
  }
});

function move(step) {
  const stops = allStops();
  const current = stops.indexOf(document.activeElement);
  const top = document.querySelector(".matches, header").getBoundingClientRect().bottom;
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
  m: () => document.getElementById("next-match")?.click(),
  M: () => document.getElementById("previous-match")?.click(),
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
  } else if (event.target.matches(".row [data-stop]")) {
    action ??= keysInAList[event.key];
  } else if (event.target.matches(".copy") && event.key === "Enter") {
    action = () => copy(event.target);
  }
  if (action) {
    event.preventDefault();
    action();
  }
});
