// A link's screen: copying a repair, and fetching the pages' present source without being asked.
"use strict";

addEventListener("click", async (event) => {
  const button = event.target.closest("[data-copy]");
  if (!button) return;
  try {
    await navigator.clipboard.writeText(button.dataset.copy);
    button.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(button.parentElement.querySelector("code"));
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 2000);
});

addEventListener("pageshow", async () => {
  const form = document.querySelector("form[data-at-once]");
  if (!form) return;
  form.ariaBusy = "true";
  try {
    const reply = await fetch(form.action, { method: "POST", body: new URLSearchParams(new FormData(form)) });
    const sources = new DOMParser().parseFromString(await reply.text(), "text/html").getElementById("sources");
    if (sources) document.getElementById("sources")?.replaceWith(sources);
  } catch {
    // The button stays, and says what is wrong when it is pressed.
  }
  form.ariaBusy = null;
});
