// Whatever is clicked changes the one form and sends it, so that Back can undo it.

function searchWith(values) {
  fillForm(keptForm(), { start: 0, report: "", ...values });
  keptForm().requestSubmit();
}

document.addEventListener("click", ({ target }) => {
  const control = target.closest("[data-sets]");
  if (!control) return;
  const values = JSON.parse(control.dataset.sets);
  searchWith(values);
  if (!values.report) scrollTo(0, 0);
});

document.addEventListener("input", ({ target }) => {
  if (target.name === "query") fillForm(keptForm(), { start: 0 });
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("#chosen :is([type=radio], select)")) searchWith({});
});

document.addEventListener("htmx:after:swap", () => {
  const record = document.querySelector("dialog.record:not([data-shown])");
  if (!record) return;
  record.dataset.shown = "";
  record.showModal();
  record.addEventListener("close", () => {
    fillForm(keptForm(), { report: "" });
    history.replaceState(stateOf(keptForm()), "");
  });
});
