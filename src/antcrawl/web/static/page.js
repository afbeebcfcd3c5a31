// Small conveniences. It runs before the first paint, so that a chosen theme does not flash.
"use strict";

const root = document.documentElement;
if (localStorage.theme) root.dataset.theme = localStorage.theme;

// The cookie holds the token, and is sent only below the prefix. Storage, unlike a cookie, belongs to one port,
// so it can lead a typed address or a bookmark to that prefix.
function below(prefix) {
  const address = new URL(location);
  address.pathname = prefix + address.pathname.replace(/^\/ui-\w+/, "");
  if (address.searchParams.has("token")) address.searchParams.delete("token");
  return address;
}

if (root.dataset.prefix) {
  localStorage.prefix = root.dataset.prefix;
  history.replaceState(null, "", below(root.dataset.prefix));
} else if ("mayResume" in root.dataset && localStorage.prefix && !location.pathname.startsWith(localStorage.prefix)) {
  location.replace(below(localStorage.prefix));
}

addEventListener("click", (event) => {
  if (event.target.closest("#back")) history.back();
  if (event.target.closest("#theme")) {
    const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    localStorage.theme = root.dataset.theme = dark ? "light" : "dark";
  }
});

addEventListener("keydown", (event) => {
  const search = document.getElementById("search");
  if (event.key === "/" && search && !event.target.closest("input, textarea, select")) {
    event.preventDefault();
    search.select();
  }
});

addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  if (form.ariaBusy) event.preventDefault();
  form.ariaBusy = "true";
});

// The line in the address is where a link was when it was checked, and the marked one is where it is now.
addEventListener("load", () => {
  if (performance.getEntriesByType("navigation")[0]?.type === "back_forward") return;
  const place = document.querySelector("[data-in-view], .code.whole .current");
  // After a reload, the browser first goes back to where it was.
  if (place) requestAnimationFrame(() => setTimeout(() => place.scrollIntoView({ block: "center" })));
});

addEventListener("pageshow", () => {
  for (const form of document.forms) form.ariaBusy = null;
  const tab = document.querySelector(".tabs [aria-current]");
  tab?.parentElement.scrollTo(tab.offsetLeft + (tab.offsetWidth - tab.parentElement.offsetWidth) / 2, 0);
  const named = location.hash && document.getElementById(location.hash.slice(1));
  const field = document.querySelector("[aria-invalid]") ?? (named?.closest?.("form") && named);
  if (!field) return;
  field.closest("details")?.setAttribute("open", "");
  (field.querySelector(":checked") ?? field).focus();
});
