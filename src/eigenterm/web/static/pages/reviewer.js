// The reviewer's name is kept in a cookie, which the server reads on every page.

document.addEventListener("change", ({ target }) => {
  if (target.id === "reviewer") {
    target.defaultValue = target.value = target.value.trim() || target.defaultValue;
    document.cookie = `reviewer=${encodeURIComponent(target.value)}; Path=/; Max-Age=31536000; SameSite=Strict`;
    if (document.querySelector("#history-results")) document.querySelector("#finding").requestSubmit();
  } else if (target.matches("[data-sends-on-choice] select")) {
    target.form.requestSubmit();
  }
});
