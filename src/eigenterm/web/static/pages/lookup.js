// The second half of a double click would land on whatever has taken the button's place.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("[data-once]")) event.stopPropagation();
}, { capture: true });

document.addEventListener("click", ({ target }) => {
  const { corrects, start } = target.dataset;
  if (corrects !== undefined) {
    const dialog = document.querySelector("#correction");
    dialog.querySelector("h2 span").textContent = dialog.querySelector("[name=subject]").value = corrects;
    dialog.querySelector("[name=search]").value = "";
    document.querySelector("#correction-results").replaceChildren();
    dialog.showModal();
  } else if (start !== undefined) {
    document.querySelector("#finder [name=start]").value = start;
    document.querySelector("#finder").requestSubmit();
    scrollTo(0, 0);
  } else if (target.matches("#concept .close")) document.querySelector("#concept").classList.remove("asked");
});

document.addEventListener("input", ({ target }) => {
  if (target.closest("#finder")) target.form.elements.start.value = 0;
});

document.addEventListener("htmx:after:swap", ({ detail: { ctx } }) => {
  if (ctx.target.id === "concept") ctx.target.classList.add("asked");
  if (ctx.target.id === "alerts") document.querySelector("#correction").close();
});

// The history holds only a random name. The workbench's memory holds what was typed under it.
document.addEventListener("DOMContentLoaded", async () => {
  const isReturn = Boolean(history.state?.visit);
  if (!isReturn) history.replaceState({ visit: crypto.getRandomValues(new Uint32Array(4)).join("-") }, "");
  document.querySelector("[name=visit]").value = history.state.visit;
  if (!isReturn) return;
  const response = await fetch("/lookup/typed", { method: "POST", body: new URLSearchParams(history.state) });
  for (const [name, text] of Object.entries(response.ok ? await response.json() : {})) {
    const field = document.querySelector(`[name=${name}]`);
    if (!text || field.value) continue;
    field.value = text;
    field.closest("details")?.setAttribute("open", "");
    field.dispatchEvent(new Event("input", { bubbles: true }));
  }
});
