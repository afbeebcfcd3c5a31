// The box above a list of links ticks them all, and shows whether all, some or none are ticked.
"use strict";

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
