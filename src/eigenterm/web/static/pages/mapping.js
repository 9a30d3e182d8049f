// A project's table. Keys are acted on one after another, so that fast typing means what slow typing would.

let queue = Promise.resolve();
let waiting = 0;
let failedAt = 0;
let pressedAt = 0; // when the action that is now running was asked for
let rowId = null;
let panelRowId = null;
const changedAt = new Map(); // by row: when its suggestion or decision last changed on the screen
const steps = []; // this tab's, to undo
const PANEL_FIELDS = "#comment, #assigned-to, #concept-search";

function enqueue(action) {
  const askedAt = performance.now();
  waiting += 1;
  $("#project").ariaBusy = "true";
  queue = queue.then(async () => {
    try {
      if (askedAt < failedAt) return; // keys typed ahead took it that the earlier one had worked
      pressedAt = askedAt;
      await action();
      if (waiting === 1) await ensurePanel();
    } catch (error) {
      showAlert(error.message);
      if (error.status === 409) await redraw("refresh").then(ensurePanel).catch(() => {});
      failedAt = performance.now();
    } finally {
      $("#project").ariaBusy = String(--waiting > 0);
    }
  });
}

const tableRows = () => $$("#rows tr[data-id]");
const currentRow = () => $(`#rows tr[data-id="${rowId}"]`);
const ticks = () => $$("#rows td.tick input");

function select(row) {
  currentRow()?.removeAttribute("aria-selected");
  rowId = row?.dataset.id ?? null;
  row?.setAttribute("aria-selected", "true");
  row?.scrollIntoView({ block: "nearest" });
  $("#editor").hidden = !row;
}

async function ensurePanel() {
  if (rowId === null || panelRowId === rowId) return;
  await fillPanel(rowId);
  panelRowId = rowId;
}

async function loadPage(after_rank = 0, at = 0) {
  const { state, status, search } = Object.fromEntries(new FormData($("#filters")));
  swap(await fetchParts("rows", { state: state || null, status: status || null, search, after_rank }));
  panelRowId = null;
  select(tableRows().at(at));
}

async function turn(direction, at = 0) {
  const button = $(`#pager [data-do=${direction}]`);
  if (button.disabled) return;
  await loadPage(Number(button.dataset.rank), at);
  for (const row of tableRows()) changedAt.set(row.dataset.id, performance.now());
}

async function move(step) {
  const next = tableRows()[tableRows().indexOf(currentRow()) + step];
  if (next) select(next);
  else await turn(step > 0 ? "later" : "earlier", step > 0 ? 0 : -1);
}

// The rows stay where they are, with their new states and with suggestions that have learnt from the step.
async function redraw(path, body = {}) {
  const look = (row) => row.dataset.revision + row.dataset.targets;
  const before = new Map(tableRows().map((row) => [row.dataset.id, look(row)]));
  const parts = await fetchParts(path, { reviewer: $("#reviewer").value, shown: [...before.keys()].slice(-150), ...body });
  const ticked = ticks().filter((box) => box.checked).map((box) => box.closest("tr").dataset.id);
  swap(parts);
  for (const row of tableRows()) {
    const box = row.querySelector(".tick input");
    if (before.get(row.dataset.id) !== look(row)) {
      changedAt.set(row.dataset.id, performance.now());
      row.classList.add("changed");
    } else if (box) box.checked = ticked.includes(row.dataset.id);
  }
  const { step, goTo } = $("#said").dataset;
  if (Number(step)) steps.push(step);
  $("#alerts .alert:not(:only-child)")?.remove();
  panelRowId = null;
  if (Number(goTo)) rowId = goTo;
  select(currentRow());
}

async function decide(state) {
  if (changedAt.get(rowId) > pressedAt) throw new Error("This row changed just before your key, so nothing was saved. Look at it again.");
  const wasOpen = currentRow().matches(".unreviewed, .flagged");
  const { id, revision } = $("#row").dataset;
  const remarks = { comment: $("#comment").value, assigned_to: state === "flagged" ? $("#assigned-to").value : "" };
  const chosen = { row_id: id, revision, state, targets: state === "no_concept" ? [] : draft.targets(), ...remarks };
  await redraw("decide", { rows: [chosen], same_phrase: $("#same-phrase").checked, alias: $("#alias").checked });
  const below = tableRows().slice(tableRows().indexOf(currentRow()) + 1);
  const next = below.find((row) => !wasOpen || row.matches(".unreviewed, .flagged"));
  if (next) select(next);
  else await turn("later");
}

// An action on the row in the panel.
const onRow = (action) => async (source) => {
  await ensurePanel();
  if (rowId !== null) await action(source);
};

const ACTIONS = {
  down: () => move(1),
  up: () => move(-1),
  earlier: () => turn("earlier"),
  later: () => turn("later"),
  approve: onRow(() => decide("approved")),
  noConcept: onRow(() => decide("no_concept")),
  flag: onRow(() => decide("flagged")),
  choose: onRow((source) => draft.pick(source.closest("[data-target]"), false)),
  add: onRow((source) => draft.pick(source.closest("[data-target]"), true)),
  drop: onRow((source) => draft.pick(source.closest("[data-target]"), true)),
  parents: onRow(() => listRelatives("parents")),
  children: onRow(() => listRelatives("children")),
  close: () => $("#editor").classList.remove("open"),
  undo: () => redraw("undo", { step: steps.pop() }),
  tickAll() {
    const isOn = !ticks().every((box) => box.checked);
    for (const box of [...ticks(), $("#rows th input")]) box.checked = isOn;
  },
  approveTicked() {
    const rows = ticks().filter((box) => box.checked).map((box) => box.closest("tr").dataset);
    if (!rows.length) throw new Error("Tick some rows first, with x.");
    return redraw("decide", {
      rows: rows.map(({ id, revision, targets }) => ({ row_id: id, revision, state: "approved", targets: JSON.parse(targets) })),
    });
  },
  async approveMatched() {
    const search = $("#filters [name=search]").value;
    const which = search.trim() ? "that the search finds" : "in the project";
    if (!confirm(`Approve every unreviewed row ${which} whose suggestion is matched? One undo takes it all back.`)) return;
    await redraw("approve", { search });
    await loadPage();
  },
};

const KEYS = {
  j: ACTIONS.down, ArrowDown: ACTIONS.down, k: ACTIONS.up, ArrowUp: ACTIONS.up, PageDown: ACTIONS.later, PageUp: ACTIONS.earlier,
  a: ACTIONS.approve, n: ACTIONS.noConcept, u: ACTIONS.undo, "[": ACTIONS.parents, "]": ACTIONS.children,
  X: ACTIONS.tickAll, A: ACTIONS.approveTicked,
  x() {
    currentRow()?.querySelector(".tick input")?.click();
    return move(1);
  },
  0: onRow(() => listCandidates()),
  r: onRow(() => draft.nextRelation()),
  p: onRow(() => $("label:not([hidden]) > #same-phrase")?.click()),
  l: onRow(() => $("#alias").click()),
};
for (const [key, flag] of Object.entries({ "-": "negated", m: "possible", h: "historical", y: "hypothetical", o: "other_person" })) {
  KEYS[key] = onRow(() => draft.toggle(flag));
}
// These take the focus at once: the letters that follow are text, and must never be taken for keys.
const FIELD_KEYS = { s: "#concept-search", c: "#comment", f: "#comment", "/": "#filters [name=search]" };
const MOVES = ["j", "k", "ArrowDown", "ArrowUp"];

let isFlagging = false;

function keyInField(event) {
  const field = event.target;
  if (field.id === "concept-search" && ["ArrowDown", "ArrowUp"].includes(event.key)) {
    enqueue(() => pointAt(event.key === "ArrowDown" ? 1 : -1));
  } else if (event.key === "Enter" || event.key === "Escape" || (event.key === "ArrowDown" && field.type === "search")) {
    field.blur(); // first, or the text would count as still being typed, and stay for the next row
    if (event.key === "Enter" && field.id === "concept-search") {
      enqueue(onRow(() => draft.pick($("#candidates .pointed") ?? candidates()[0], event.shiftKey)));
    } else if (event.key === "Enter" && (field.id === "assigned-to" || (isFlagging && field.id === "comment"))) {
      enqueue(ACTIONS.flag);
    }
    isFlagging = false;
  } else return;
  event.preventDefault();
}

document.addEventListener("keydown", (event) => {
  const isTyped = event.getModifierState("AltGraph") || !(event.ctrlKey || event.metaKey || event.altKey);
  if (!isTyped || event.isComposing || $("dialog[open]")) return;
  if (event.target.matches("input:not([type=radio], [type=checkbox])")) return keyInField(event);
  if (event.target.matches("select")) return;
  // Caps Lock must not turn "approve" into "approve all that are ticked".
  const key = /^[a-z]$/i.test(event.key) ? (event.shiftKey ? event.key.toUpperCase() : event.key.toLowerCase()) : event.key;
  const isPlain = key in KEYS && (!event.shiftKey || !event.code.startsWith("Digit"));
  const digit = !isPlain && event.code.match(/^(?:Digit|Numpad)([1-9])$/)?.[1];
  if (key in FIELD_KEYS) {
    isFlagging = key === "f";
    $(FIELD_KEYS[key]).focus();
    if (key === "s") $("#concept-search").select();
  } else if (key === "?") $("#keys").showModal();
  else if (digit) enqueue(onRow(() => draft.pick(candidates()[digit - 1], event.shiftKey)));
  else if (!isPlain) return;
  // A key that is held down may move, but must not decide rows that nobody has read.
  else if (!event.repeat || (MOVES.includes(key) && waiting < 3)) enqueue(KEYS[key]);
  $("#alerts .alert")?.remove();
  event.preventDefault();
});

document.addEventListener("click", (event) => {
  const control = event.target.closest("[data-do], [data-opens]");
  const row = event.target.closest("#rows tr[data-id]");
  if (control?.dataset.opens) $(`#${control.dataset.opens}`).showModal();
  // The second half of a double click would land on the next row.
  else if (control && event.detail < 2) {
    $("#alerts .alert")?.remove();
    enqueue(() => ACTIONS[control.dataset.do](control));
  } else if (event.target.matches("#filters [type=radio]")) {
    enqueue(() => loadPage()); // also for the state that is shown, to clear away the rows just decided
  } else if (row && !event.target.closest(".tick")) {
    enqueue(() => select($(`#rows tr[data-id="${row.dataset.id}"]`)));
    $("#editor").classList.add("open");
  }
});

// Only the last of several quick changes to a field is sent.
function whenSettled(field, action) {
  const value = field.value;
  enqueue(() => field.value === value && action());
}

document.addEventListener("input", ({ target }) => {
  if (target.matches(PANEL_FIELDS)) target.dataset.isTyped = "yes";
  if (target.id === "concept-search") {
    whenSettled(target, onRow(() => listCandidates({ search: target.value }).then(() => pointAt(1))));
  } else if (target.matches("#filters :not([type=radio])")) whenSettled(target, loadPage);
  else if (target.id === "reviewer") saveReviewer();
  if (target.matches("#project select")) target.blur();
});

document.addEventListener("focusout", ({ target }) => {
  if (target.matches(PANEL_FIELDS)) enqueue(onRow(() => delete target.dataset.isTyped));
});

document.addEventListener("submit", async (event) => {
  if (event.target.id === "filters") event.preventDefault();
  if (event.target.id !== "export-form") return;
  event.preventDefault();
  $("#export").close();
  enqueue(async () => {
    const response = await send("export", new FormData(event.target));
    const download = response.headers.get("Content-Disposition").match(/filename="(.*)"/)[1];
    Object.assign(document.createElement("a"), { href: URL.createObjectURL(await response.blob()), download }).click();
    showNotes();
  });
});

// An error about the form would be hidden behind its dialog.
document.addEventListener("htmx:finally:request", () => $("#update").close());

function saveReviewer() {
  document.cookie = `reviewer=${encodeURIComponent($("#reviewer").value)}; Path=/; Max-Age=31536000; SameSite=Strict`;
}

document.addEventListener("DOMContentLoaded", () => {
  const saved = document.cookie.match(/(?:^|; )reviewer=([^;]+)/)?.[1];
  $("#reviewer").value = saved ? decodeURIComponent(saved) : `guest-${Math.random().toString(16).slice(2, 6)}`;
  saveReviewer();
  enqueue(() => select(tableRows()[0]));
});
