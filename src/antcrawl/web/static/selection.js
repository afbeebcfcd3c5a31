// A list's ticks and its place.
"use strict";

// The box above a list of links ticks them all, and shows whether all, some or none are ticked.
addEventListener("change", ({ target }) => {
  const all = document.getElementById("pick-all");
  if (!all || !target.closest(".pick")) return;
  const boxes = [...all.form.querySelectorAll("[name=url]")];
  if (target === all) for (const box of boxes) box.checked = all.checked;
  all.checked = boxes.every((box) => box.checked);
  all.indeterminate = !all.checked && boxes.some((box) => box.checked);
});

addEventListener("reset", ({ target }) => {
  const all = target.querySelector("#pick-all");
  if (all) all.indeterminate = false;
});

// A list is shown where it was left, when a link or an action leads back to it.
function placeKey() {
  const pairs = [...new URLSearchParams(location.search)].filter(([, value]) => value).sort();
  return `scroll ${location.pathname} ${pairs.join(" ")}`;
}

addEventListener("click", ({ target }) => {
  if (target.closest(".way-back a")) sessionStorage.isReturning = "yes";
});

addEventListener("submit", ({ target }) => {
  if (target.method === "post" && target.id === "results") sessionStorage.isReturning = "yes";
});

addEventListener("pagehide", () => {
  if (scrollY) sessionStorage[placeKey()] = scrollY;
  else delete sessionStorage[placeKey()];
});

if (sessionStorage.isReturning) scrollTo(0, sessionStorage[placeKey()] ?? 0);
delete sessionStorage.isReturning;
