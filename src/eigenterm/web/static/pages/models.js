document.addEventListener("htmx:after:swap", ({ detail: { ctx } }) => {
  if (ctx.response.status >= 400) return;
  if (ctx.target.id === "dialog-content") ctx.target.closest("dialog").showModal();
});
