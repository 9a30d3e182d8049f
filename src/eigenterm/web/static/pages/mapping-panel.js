// The panel beside a project's table: the concepts chosen for a row, and the candidates. mapping.js drives it.

const $ = (selector) => document.querySelector(selector);
const $$ = (selector) => [...document.querySelectorAll(selector)];

async function send(path, body) {
  const isForm = body instanceof FormData;
  const response = await fetch(`${$("#project").dataset.address}/${path}`, {
    method: "POST",
    headers: { "HX-Request": "true", ...(isForm ? {} : { "Content-Type": "application/json" }) },
    body: isForm ? body : JSON.stringify(body),
  }).catch(() => {
    throw new Error("The workbench did not answer, so that may not have been saved. Is `eigenterm serve` still running?");
  });
  if (response.ok) return response;
  throw Object.assign(new Error(parse(await response.text()).textContent.trim()), { status: response.status });
}

function parse(html) {
  return new DOMParser().parseFromString(html, "text/html").body;
}

async function fetchParts(path, body) {
  return [...parse(await (await send(path, body)).text()).children];
}

// Each part replaces the element that has its id.
function swap(parts) {
  for (const part of parts) document.getElementById(part.id).replaceWith(part);
}

const draft = {
  targets: () =>
    $$("#draft li").map((item) => ({
      ...JSON.parse(item.dataset.target),
      relation: item.querySelector("select").value,
      assertions: [...item.querySelectorAll(":checked[type=checkbox]")].map((box) => box.value),
    })),

  show(targets) {
    $("#draft").replaceChildren(
      ...targets.map((target) => {
        const item = $("#chosen-concept").content.firstElementChild.cloneNode(true);
        item.dataset.target = JSON.stringify(target);
        item.querySelector("b").textContent = target.name;
        item.querySelector("code").textContent = target.concept_id;
        item.querySelector("select").value = target.relation;
        for (const box of item.querySelectorAll("[type=checkbox]")) box.checked = target.assertions.includes(box.value);
        return item;
      }),
    );
    markChosen();
  },

  // Adding a concept that is already chosen takes it away.
  pick(item, isAdded) {
    if (!item) return;
    const picked = { relation: "equivalent", assertions: JSON.parse($("#row").dataset.assertions), ...JSON.parse(item.dataset.target) };
    const chosen = this.targets();
    const same = chosen.find((target) => target.concept_id === picked.concept_id);
    if (!isAdded) this.show([same ?? picked]);
    else this.show(same ? chosen.filter((target) => target !== same) : [...chosen, picked]);
    showConcept(picked.concept_id);
  },

  // The keys for a relation or an assertion act on the concept that was chosen last.
  nextRelation() {
    const select = $("#draft li:last-child select");
    if (select) select.selectedIndex = (select.selectedIndex + 1) % select.length;
  },
  toggle: (flag) => $(`#draft li:last-child [value=${flag}]`)?.click(),
};

const candidates = () => $$("#candidates li[data-target]");
const conceptOf = (item) => JSON.parse(item.dataset.target).concept_id;

function markChosen() {
  const chosen = draft.targets().map((target) => target.concept_id);
  for (const item of candidates()) item.classList.toggle("chosen", chosen.includes(conceptOf(item)));
}

let conceptInView = "";

// Nothing waits for this, so a slower answer about an earlier concept is dropped.
async function showConcept(concept_id = "") {
  conceptInView = concept_id;
  const parts = await fetchParts("concept", { row_id: $("#row").dataset.id, concept_id }).catch(() => []);
  if (conceptInView === concept_id) swap(parts);
}

async function listCandidates(asked = {}) {
  swap(await fetchParts("candidates", { row_id: $("#row").dataset.id, ...asked }));
  markChosen();
}

async function listRelatives(relatives) {
  if (conceptInView) await listCandidates({ relatives, concept_id: conceptInView });
}

function pointAt(step) {
  const items = candidates();
  const at = items.findIndex((item) => item.classList.contains("pointed"));
  const next = items[Math.max(0, Math.min(at + step, items.length - 1))];
  items[at]?.classList.remove("pointed");
  next?.classList.add("pointed");
  next?.scrollIntoView({ block: "nearest" });
  if (next) showConcept(conceptOf(next));
}

async function fillPanel(rowId) {
  swap(await fetchParts("row", { row_id: rowId }));
  const row = $("#row").dataset;
  const targets = JSON.parse(row.targets);
  draft.show(targets);
  // What is being typed was begun for this row, before its answer came.
  for (const [field, value] of [[$("#comment"), row.comment], [$("#assigned-to"), row.assignedTo], [$("#concept-search"), ""]]) {
    if (!field.dataset.isTyped) field.value = value;
  }
  $("#alias").checked = $("#same-phrase").checked = false;
  $("#same-phrase").closest("label").hidden = row.samePhrase < 2;
  $("#same-phrase-count").textContent = Number(row.samePhrase).toLocaleString("en");
  showConcept(targets[0]?.concept_id ?? candidates().slice(0, 1).map(conceptOf)[0]);
}
