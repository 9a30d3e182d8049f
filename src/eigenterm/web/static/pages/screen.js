document.addEventListener("htmx:after:swap", ({ detail: { ctx } }) => {
  if (ctx.response.status >= 400) return;
  if (ctx.target.id === "desk" && ctx.target.getBoundingClientRect().top < 0) ctx.target.scrollIntoView();
});

// Once the queue is steered, the next key is meant for the card and not for the field.
document.addEventListener("submit", ({ target }) => {
  if (!target.matches("[data-blurs]")) return;
  document.activeElement.blur();
  target.querySelector("details")?.removeAttribute("open");
});

document.addEventListener("click", ({ target }) => {
  if (!target.closest(".filters")) document.querySelector(".filters")?.removeAttribute("open");
});
