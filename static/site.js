// Progressive enhancement: every page works without this file.
"use strict";

function addCopyButtons() {
  // The clipboard API exists only in secure contexts (HTTPS and loopback).
  if (!navigator.clipboard) return;
  for (const command of document.querySelectorAll(".command")) {
    const button = Object.assign(document.createElement("button"), {
      type: "button", className: "button", textContent: "Copy", ariaLive: "polite",
    });
    button.addEventListener("click", async () => {
      const text = command.querySelector("code").textContent;
      button.textContent = await navigator.clipboard.writeText(text).then(() => "Copied", () => "Blocked");
    });
    for (const eventName of ["blur", "mouseleave"]) button.addEventListener(eventName, () => { button.textContent = "Copy"; });
    command.prepend(button);
  }
}

function enableFileDrop(zone) {
  const input = zone.querySelector("input[type=file]");
  // Listen on the document: a file dropped outside the zone would make the browser navigate to it.
  document.addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    zone.classList.add("drag-over");
  });
  document.addEventListener("dragleave", () => zone.classList.remove("drag-over"));
  document.addEventListener("drop", (event) => {
    zone.classList.remove("drag-over");
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    input.files = event.dataTransfer.files;
    zone.closest("form").querySelector("[type=submit]").focus();
  });
}

addCopyButtons();
document.querySelectorAll(".drop-zone").forEach(enableFileDrop);
// Delegated, because live search replaces these forms. Their submit buttons are hidden by CSS.
document.addEventListener("change", ({ target }) => target.closest("form[data-auto-submit]")?.requestSubmit());

// `ctx.response` is undefined after a network error or a timeout.
document.addEventListener("htmx:finally:request", ({ detail: { ctx } }) => {
  document.getElementById("search-error").hidden = Boolean(ctx.response?.raw.ok);
});
