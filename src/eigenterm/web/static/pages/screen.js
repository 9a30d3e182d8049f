// Every action joins one queue, with the card that was on screen when it was made. None is dropped in silence.

const $ = (selector, within = document) => within.querySelector(selector);
const waiting = [];
let isOpening = true;
let pointerLifted = Promise.resolve();

const queueKey = () => `screen ${$("#chosen [name=collection]").value} ${$("#chosen [name=question]").value}`;
const typedFields = (card) => [...card.querySelectorAll("[name=note], [name=new_tags]")];
const isEdited = (field) => field.value !== field.defaultValue;
const valuesOf = (fields) => Object.fromEntries([...fields].map((field) => [field.name, field.value]));

// What has been typed on a card and not yet sent. A field's default is what was last sent or received.
function takeTyped(card) {
  const typed = { report_id: card.dataset.report ?? "", how: card.dataset.how ?? "" };
  for (const field of typedFields(card).filter(isEdited)) typed[field.name] = field.defaultValue = field.value;
  return { ...typed, alone: $("[name=alone]:checked", card) ? "yes" : "" };
}

function act(action, values = {}, card = $(".card")) {
  if (action === "label" && !card.dataset.report) return showAlert("There is no card to label.");
  if (action === "label" && waiting.some((other) => ["label", "undo"].includes(other.action))) {
    return showAlert("That answer came before the next card was on screen, so it labelled nothing.");
  }
  if (action !== "save") $("#alerts .alert")?.remove();
  waiting.push({ action, card, values: { ...takeTyped(card), ...values } });
  if (waiting.length === 1) work();
}

async function work() {
  $("#screen").ariaBusy = "true";
  while (waiting.length) {
    await send(waiting[0]).catch(() =>
      failed(waiting[0], "The workbench did not answer, so that may not have been saved. Is `eigenterm serve` still running?"));
    waiting.shift();
  }
  $("#screen").ariaBusy = "false";
}

function failed({ card, values }, message) {
  showAlert(message);
  for (const name of ["note", "new_tags"]) {
    if (name in values) $(`[name=${name}]`, card).defaultValue = values[name] ? "" : " "; // so that it is sent again
  }
}

async function send(job) {
  const shown = $(".card").dataset;
  const queue = Object.fromEntries(new FormData($("#queue")));
  const body = new URLSearchParams({
    ...valuesOf(document.querySelectorAll("#chosen input, #reviewer")), ...queue,
    show: shown.report ?? "", show_how: shown.how ?? "", ...job.values,
  });
  const response = await fetch(`/screen/${job.action}`, { method: "POST", body, keepalive: body.toString().length < 30_000, headers: { "HX-Request": "true" } });
  const answer = new DOMParser().parseFromString(await response.text(), "text/html").body;
  showNotes();
  if (!response.ok) return failed(job, answer.textContent.trim());
  await pointerLifted; // a button that is replaced while it is held down never gets its click
  if (job.action === "mark" && $("#marking").word.value === job.values.word) $("#marking").reset();
  redraw(answer.firstElementChild, job.action, queue.strategy);
}

function redraw(desk, action, strategySent) {
  const [oldCard, newCard, focused] = [$(".card"), $(".card", desk), document.activeElement];
  const isSameCard = oldCard.dataset.report === newCard.dataset.report;
  const unsent = typedFields(oldCard).filter(isEdited);
  const wasInCard = oldCard.contains(focused) && focused.name;
  if (isSameCard) {
    for (const field of unsent) $(`[name=${field.name}]`, newCard).value = field.value;
    if ($("[name=alone]:checked", oldCard) && action !== "label") $("[name=alone]", newCard)?.toggleAttribute("checked", true);
  } else if (unsent.length) {
    act("save", {}, oldCard);
  }
  $("#desk").replaceChildren(desk);
  if (isSameCard && wasInCard) {
    const field = $(`[name=${focused.name}]`, newCard);
    field?.focus();
    if (focused.selectionStart !== null) field?.setSelectionRange(focused.selectionStart, focused.selectionEnd);
  }
  if (!isSameCard && desk.getBoundingClientRect().top < 0) desk.scrollIntoView();
  showSentence(desk.dataset.sentence, action === "start");
  const { strategy } = $("#queue");
  if (strategy.value === strategySent) strategy.value = desk.dataset.strategy;
  sessionStorage.setItem(queueKey(), JSON.stringify(Object.fromEntries(new FormData($("#queue")))));
}

// The sentence is the question's, so a colleague may have changed it.
function showSentence(sentence, isOwn) {
  const field = $("#start").sentence;
  if (sentence === field.defaultValue) return;
  if (isOwn || field.value === field.defaultValue) field.value = sentence;
  field.defaultValue = sentence;
  if (!isOwn) $(".outcome").append(" Another reviewer has changed the sentence.");
}

// This runs before `kept_state.js` restores the queue's form, and gives it what this tab last used.
document.addEventListener("DOMContentLoaded", () => {
  const address = new URL(location);
  address.searchParams.delete("report");
  const kept = sessionStorage.getItem(HANDED_OVER) ? null : JSON.parse(sessionStorage.getItem(queueKey()));
  history.replaceState(kept, "", address);
  setTimeout(() => (isOpening = false));
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.dataset.action) return;
  event.preventDefault();
  document.activeElement.blur(); // the next key is meant for the card, and not for the field
  const keepsCard = isOpening && ["chosen", "changed", "unseen", "disputed"].includes($(".card").dataset.how);
  const values = form.id === "queue" ? {} : Object.fromEntries(new FormData(form, event.submitter));
  act(keepsCard ? "save" : form.dataset.action, values);
});

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button[data-action]");
  if (button) act(button.dataset.action, JSON.parse(button.dataset.values));
});

// `workbench.js` keeps the second half of a double click from the next card.
document.addEventListener("click", ({ target, detail }) => {
  if (detail > 1 && target.closest(".answers button:not(.quiet)")) showAlert("The second click of a double click labelled nothing.");
}, { capture: true });

document.addEventListener("pointerdown", ({ target }) => {
  if (!target.closest("#desk")) return;
  pointerLifted = new Promise((resolve) => {
    for (const type of ["pointerup", "pointercancel", "contextmenu"]) addEventListener(type, () => setTimeout(resolve), { once: true });
  });
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("#queue :is(select, [type=checkbox])")) act("next");
  else if (target.matches("#reviewer") || (target.matches("[name=note], [name=new_tags]") && target.isConnected)) act("save");
});

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (key === "Escape") {
    $(".query-help").open = false;
  } else if (key === "Enter" && !event.shiftKey && target.matches("[name=note], [name=new_tags], #reviewer")) {
    event.preventDefault();
    target.blur();
  } else if (target.matches("#queue select") && /^[a-z0-9/]$/i.test(key) && !event.repeat) {
    // A list would take N and U for its own choices.
    event.preventDefault();
    target.blur();
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  }
}, { capture: true });

// Leaving would lose what is waiting, or what was typed a moment ago.
addEventListener("beforeunload", (event) => {
  if (typedFields($(".card")).some(isEdited) || waiting.length > 1) event.preventDefault();
});
