// Keeps the page current. The server sends the whole page whenever it changes; only the differences are applied,
// so focus, selection and what was typed survive.
"use strict";

const main = document.querySelector("main");
const offline = document.getElementById("offline");
let stream = null;
let typing = 0;

// A row is known by where it leads, so that it stays the same element when a list is reordered.
function keyOf(node) {
  const link = node.matches?.("tr, li") ? node.querySelector("a[href]") : null;
  const name = node.getAttribute?.("id") || link?.getAttribute("href") || node.getAttribute?.("action");
  return `${node.nodeName} ${name ?? ""}`;
}

function patchChildren(node, wanted) {
  const spare = Map.groupBy(node.childNodes, keyOf);
  const pairs = [...wanted.childNodes].map((child) => [spare.get(keyOf(child))?.shift(), child]);
  for (const surplus of [...spare.values()].flat()) {
    if (surplus.contains(document.activeElement)) holdFocus(node);
    surplus.remove();
  }
  // Moving an element takes its focus away, so the others are moved round the one that has it.
  let next = null;
  for (const [present, child] of pairs.reverse()) {
    if (!present) node.insertBefore(child, next);
    else {
      const isPlaced = present.nextSibling === next;
      if (present.contains(document.activeElement)) {
        while (present.nextSibling !== next) node.insertBefore(present.nextSibling, present);
      } else if (!isPlaced) node.insertBefore(present, next);
      patch(present, child);
    }
    next = present ?? child;
  }
}

// When the focused row goes, the keyboard goes on from its list and not from the top of the page.
function holdFocus(list) {
  list.tabIndex = -1;
  list.focus({ preventScroll: true });
}

function patch(node, wanted) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.nodeValue !== wanted.nodeValue) node.nodeValue = wanted.nodeValue;
    return;
  }
  if (node.matches("[data-keep], [aria-busy]") || node.isEqualNode(wanted)) return;
  if (node === document.activeElement && node.tabIndex < 0) wanted.tabIndex = -1;
  if (node.matches("details[open]")) wanted.open = true;
  for (const name of node.getAttributeNames()) if (!wanted.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of wanted.attributes) if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  patchChildren(node, wanted);
  // Options are reused for other values, so the choice is taken from the server's page.
  if (node.matches("select") && node !== document.activeElement) {
    node.selectedIndex = Math.max(0, [...node.options].findIndex((option) => option.defaultSelected));
  }
}

function close() {
  stream?.close();
  stream = null;
}

// A browser allows few connections to one server, so a hidden tab gives its own up.
function listen() {
  close();
  if (document.hidden || !main.hasAttribute("data-live")) return;
  stream = new EventSource(location.pathname + location.search);
  stream.onerror = () => setTimeout(() => (offline.hidden = stream?.readyState === EventSource.OPEN || !stream), 1500);
  stream.onmessage = (event) => {
    const page = new DOMParser().parseFromString(event.data, "text/html");
    offline.hidden = true;
    document.title = page.title;
    patch(main, page.querySelector("main"));
    if (!main.hasAttribute("data-live")) close();
  };
}

function filter(form) {
  clearTimeout(typing);
  const fields = [...new FormData(form)].filter(([, value]) => value);
  history.replaceState(null, "", `${form.action}?${new URLSearchParams(fields)}`);
  listen();
}

addEventListener("input", (event) => {
  const form = event.target.closest("[data-filter]");
  if (!form) return;
  clearTimeout(typing);
  typing = setTimeout(filter, event.target.type === "search" ? 200 : 0, form);
});

addEventListener("submit", (event) => {
  if (!event.target.matches("[data-filter]")) return;
  event.preventDefault();
  filter(event.target);
});

document.addEventListener("visibilitychange", listen);
addEventListener("pageshow", listen);
addEventListener("pagehide", close);
