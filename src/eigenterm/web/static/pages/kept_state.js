// Back and reload restore a form[data-keeps-state]. Its values live in the history entry, never in the address.
// With data-keeps-state="sends", the form is also sent when the page opens.
// A link with data-hands-over='{"query": "fire"}' fills those fields on the page that it opens.

const HANDED_OVER = "handed-over";
const keptForm = () => document.querySelector("form[data-keeps-state]");
const stateOf = (form) => Object.fromEntries(new FormData(form));
const isSameState = (one, other) => JSON.stringify(one) === JSON.stringify(other);

function fillForm(form, values) {
  for (const field of form.elements) {
    if (!(field.name in values)) continue;
    if (field.matches("[type=radio], [type=checkbox]")) field.checked = field.value === values[field.name];
    else field.value = values[field.name];
  }
}

function restoreState(values, always) {
  const form = keptForm();
  const before = stateOf(form);
  for (const box of form.querySelectorAll("[type=checkbox]")) box.checked = false;
  fillForm(form, values ?? before);
  history.replaceState(stateOf(form), "");
  if (always || !isSameState(before, history.state)) form.requestSubmit();
}

document.addEventListener("DOMContentLoaded", () => {
  const handed = JSON.parse(sessionStorage.getItem(HANDED_OVER));
  sessionStorage.removeItem(HANDED_OVER);
  if (keptForm()) restoreState(history.state ?? handed, keptForm().dataset.keepsState === "sends");
});

window.addEventListener("popstate", ({ state }) => restoreState(state, true));

document.addEventListener("htmx:before:request", ({ detail: { ctx } }) => {
  if (ctx.sourceElement !== keptForm()) return;
  const state = stateOf(keptForm());
  if (!isSameState(state, history.state)) history.pushState(state, "");
});

document.addEventListener("click", ({ target }) => {
  const link = target.closest("a[data-hands-over]");
  if (link) sessionStorage.setItem(HANDED_OVER, link.dataset.handsOver);
});
