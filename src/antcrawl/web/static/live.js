// Keeps the page current. The server sends the whole page whenever it changes; only the differences are applied,
// so focus, selection and what was typed survive.
"use strict";

const main = document.querySelector("main");
const offline = document.getElementById("offline");
let stream = null;
let typing = 0;

function patch(node, wanted) {
  if (node.nodeName !== wanted.nodeName || node.id !== wanted.id) return node.replaceWith(wanted);
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.nodeValue !== wanted.nodeValue) node.nodeValue = wanted.nodeValue;
    return;
  }
  if (node.matches("[data-keep], [aria-busy]") || node.isEqualNode(wanted)) return;
  for (const name of node.getAttributeNames()) if (!wanted.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of wanted.attributes) if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  const present = [...node.childNodes];
  const children = [...wanted.childNodes];
  children.forEach((child, at) => (present[at] ? patch(present[at], child) : node.append(child)));
  for (const surplus of present.slice(children.length)) surplus.remove();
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
