// What htmx's attributes cannot say under the content security policy. No text is ever written as HTML here.

function showAlert(message) {
  const alert = Object.assign(document.createElement("p"), { className: "alert", role: "alert", textContent: message });
  document.querySelector("#alerts").replaceChildren(alert);
}

// What the last request had to say, such as which sheet and columns of an upload were read.
function showNotes() {
  const notes = document.cookie.match(/(?:^|; )eigenterm_notes=([^;]+)/)?.[1];
  if (!notes) return;
  document.cookie = "eigenterm_notes=; Path=/; Max-Age=0";
  const box = Object.assign(document.createElement("p"), { className: "said", role: "status", textContent: decodeURIComponent(notes) });
  box.append(Object.assign(document.createElement("button"), { className: "quiet", textContent: "Close", onclick: () => box.remove() }));
  document.querySelector("#alerts .said")?.remove();
  document.querySelector("#alerts").prepend(box);
}

document.addEventListener("DOMContentLoaded", showNotes);
document.addEventListener("htmx:before:request", ({ detail: { ctx } }) => {
  if (ctx.sourceEvent?.isTrusted) document.querySelector("#alerts .said")?.remove();
});
document.addEventListener("htmx:finally:request", ({ detail: { ctx } }) => {
  if (!ctx.hx?.redirect && !ctx.hx?.refresh) showNotes(); // else the next page shows them
});

function moveAmongRows(step) {
  const rows = [...document.querySelectorAll("input[data-key], [data-row]")];
  rows[rows.indexOf(document.activeElement) + step]?.focus();
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.key === "Escape") {
    document.querySelector("#alerts").replaceChildren();
    if (!event.target.matches("[type=search]")) event.target.blur();
  } else if (["ArrowDown", "ArrowUp"].includes(event.key) && event.target.matches("input[data-key], [data-row]")) {
    event.preventDefault();
    moveAmongRows(event.key === "ArrowDown" ? 1 : -1);
  } else if (!event.repeat && !event.target.matches("input:not([type=radio], [type=checkbox]), textarea, select")) {
    // A key that is held down must not label reports that nobody has read.
    const key = CSS.escape(event.key.toLowerCase());
    const control =
      event.target.closest("li")?.querySelector(`[data-row-key="${key}"]`) ?? document.querySelector(`[data-key="${key}"]`);
    if (!control) return;
    event.preventDefault();
    control.matches("input, textarea") ? control.focus() : control.click();
  }
});

document.addEventListener("change", ({ target }) => {
  if (target.type === "date") target.classList.toggle("filled", Boolean(target.value));
  if (target.closest("[data-chooser]")) {
    // Another edition or collection has its own experiments and questions.
    if (["edition", "collection"].includes(target.name)) {
      for (const other of target.form.querySelectorAll("[name=experiment], [name=question]")) other.disabled = true;
    }
    target.form.requestSubmit();
  } else if (target.dataset.limit) {
    const megabytes = target.dataset.limit / 1e6;
    const tooLarge = [...target.files].reduce((sum, file) => sum + file.size / 1e6, 0) > megabytes;
    target.setCustomValidity(tooLarge ? `That is over the workbench's limit of ${megabytes.toLocaleString("en")} MB.` : "");
    target.reportValidity();
  }
});

// The second half of a double click would land on the next card, or the next phrase.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest(".answers button:not(.quiet), [data-row-key]")) event.stopPropagation();
}, { capture: true });

document.addEventListener("htmx:before:request", ({ detail: { ctx } }) => {
  if (!ctx.sourceElement.matches("[data-polls], #built")) document.querySelector("#alerts .alert")?.remove();
});

document.addEventListener("htmx:error", () => {
  showAlert("The workbench did not answer, so that may not have been saved. Is `eigenterm serve` still running?");
});
