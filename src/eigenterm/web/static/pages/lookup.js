let placeInReview = 0;

document.addEventListener("htmx:before:request", ({ detail: { ctx } }) => {
  const phrase = ctx.sourceElement.closest("#review article");
  if (phrase) placeInReview = [...phrase.parentElement.children].indexOf(phrase);
});

document.addEventListener("htmx:after:swap", ({ detail: { ctx } }) => {
  if (ctx.response.status >= 400) return;
  if (ctx.target.id === "concept" && ctx.target.getBoundingClientRect().top > innerHeight) ctx.target.scrollIntoView();
  if (ctx.target.id === "review") {
    const phrases = document.querySelectorAll("#review article");
    phrases[Math.min(placeInReview, phrases.length - 1)]?.querySelector("[data-row]")?.focus({ preventScroll: true });
  }
});
