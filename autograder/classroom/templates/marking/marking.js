// Keys become steps, which run one after another, so that fast typing never reaches the wrong answer.

import { byId, draw, drawComments, drawSaved, make, say } from "./view.js";

const tab = (sessionStorage.tab ??= crypto.randomUUID());
const steps = [];
const undoSteps = [];
let state = null;
let showsNames = false;
let isRunning = false;
let isSaving = false;
let failedStep = null;

class Refused extends Error {}
class Conflict extends Error {}

async function post(path, body) {
  const response = await fetch(path, { method: "POST", body: JSON.stringify(body) });
  if (response.ok) return response.json();
  throw new (response.status === 409 ? Conflict : Refused)(await response.text());
}

function show(next) {
  const before = state;
  state = next;
  draw(state, before, showsNames);
  history.replaceState(state.students[0].number, ""); // for a reload to come back to
}

const shownStudents = () => state?.students.map((student) => student.number) ?? [];
const open = async (move, students = shownStudents()) => show(await post("open", { tab, move, students }));

function enqueue(step) {
  steps.push(step);
  if (!isRunning) run();
}

async function run() {
  isRunning = true;
  document.body.ariaBusy = true;
  while (steps.length) {
    const step = steps.shift();
    try {
      await step();
    } catch (error) {
      await fail(step, error);
      steps.length = 0; // those keys were meant for what this one would have shown
    }
  }
  byId("undo").disabled = !undoSteps.length;
  document.body.ariaBusy = isRunning = false;
}

async function fail(step, error) {
  let reason = error instanceof Refused ? error.message : "The server does not answer. Is `autograder mark` still running?";
  if (error instanceof Conflict) {
    reason = `${error.message} You now see their version.`;
    await open("stay").catch(() => {});
  }
  // Leaving the answer would hide that its mark is missing.
  failedStep = error instanceof Conflict || step.isMove ? null : step;
  byId("failure-text").textContent = step.isMove ? reason : `Not saved. ${reason}`;
  byId("retry").hidden = !failedStep;
  byId("failure").hidden = false;
  if (!step.isMove) drawSaved("Not saved", false);
}

function succeed(text) {
  failedStep = null;
  byId("failure").hidden = true;
  if (byId("comment").dataset.isEdited) drawSaved("Enter saves", false);
  else drawSaved(text, true);
}

async function save(marking) {
  drawSaved("Saving…", false);
  isSaving = true;
  const next = await post("save", marking).finally(() => (isSaving = false));
  succeed("Saved");
  show(next);
}

async function mark(action, text = "") {
  const [students, answer, before] = [shownStudents(), state.answer, state.mark];
  await save({ students, answer, before, action, text });
  const after = state.mark;
  if (JSON.stringify(after) === JSON.stringify(before)) return;
  undoSteps.push(async () => {
    await open("stay", students);
    await save({ students, answer, before: after, action: "restore", restored: before });
  });
}

async function saveRubric(items) {
  const before = state.rubric;
  await post("rubric", { before, items });
  await open("stay");
  succeed("Saved");
  return before;
}

async function undo() {
  const step = undoSteps.pop();
  await step?.().catch((error) => {
    if (!(error instanceof Conflict)) undoSteps.push(step);
    throw error;
  });
}

function move(where) {
  const step = async () => {
    if (failedStep) return;
    if (where === "unmarked" && !byId("finished").hidden) return byId("onward").focus();
    await open(where);
    succeed("");
  };
  commit(byId("comment"));
  enqueue(Object.assign(step, { isMove: true }));
}

// The two text fields. What is typed is saved on Enter, and on leaving the field.

function commit(field) {
  if (!field.dataset.isEdited) return;
  delete field.dataset.isEdited;
  const text = field.value;
  if (field.id === "points" && !text.trim()) return enqueue(() => open("stay").then(() => succeed("")));
  enqueue(() =>
    mark(field.id, text).catch((error) => {
      if (field.id === "comment") Object.assign(field, { value: text }).dataset.isEdited = true;
      throw error;
    }),
  );
}

function reuse(button) {
  Object.assign(byId("comment"), { value: button.title }).dataset.isEdited = true;
  commit(byId("comment"));
  document.activeElement.blur();
}

for (const field of [byId("points"), byId("comment")]) {
  field.addEventListener("input", () => {
    field.dataset.isEdited = true;
    drawSaved("Enter saves", false);
    drawComments(state);
  });
  field.addEventListener("keydown", (event) => {
    const isLast = field.selectionStart === field.value.length;
    if (event.isComposing) return;
    if ((event.key === "Enter" && !event.shiftKey) || event.key === "Escape") field.blur();
    else if (event.key === "ArrowDown" && field.id === "comment" && isLast) byId("comments").firstChild?.focus();
    else return;
    event.preventDefault();
  });
}
byId("points").addEventListener("blur", () => commit(byId("points")));
for (const part of [byId("comment"), byId("comments")]) {
  part.addEventListener("focusout", ({ relatedTarget: next }) => {
    if (next !== byId("comment") && !byId("comments").contains(next)) commit(byId("comment"));
  });
}
byId("comments").addEventListener("mousedown", (event) => event.preventDefault());
byId("comments").addEventListener("click", ({ target }) => target.title && reuse(target));
byId("comments").addEventListener("keydown", ({ key, target }) => {
  if (key === "ArrowDown") target.nextSibling?.focus();
  if (key === "ArrowUp" || key === "Escape") ((key === "ArrowUp" && target.previousSibling) || byId("comment")).focus();
});

// The rubric's form.

const asTyped = ({ id, text, points }) => ({ id, text, points: String(Math.abs(points)) });

function addRow({ id = "", text = "", points = "" } = {}) {
  const fields = [make("input", { value: text, ariaLabel: "What is wrong" }), make("input", { value: points, ariaLabel: "Points off" })];
  byId("editor-rows").append(make("div", { className: "edited", itemId: id }, ...fields));
  return fields[0];
}

function editRubric() {
  byId("editor-rows").replaceChildren();
  state.rubric.map(asTyped).forEach(addRow);
  say("editor-problem", "");
  byId("editor").showModal();
  addRow().focus();
}

byId("editor-add").addEventListener("click", () => addRow().focus());
byId("editor-cancel").addEventListener("click", () => byId("editor").close());
byId("editor-form").addEventListener("submit", (event) => {
  event.preventDefault();
  const items = [...byId("editor-rows").children].map((row) => ({ id: row.itemId, text: row.firstChild.value, points: row.lastChild.value }));
  enqueue(async () => {
    try {
      const before = await saveRubric(items);
      const after = state.rubric;
      undoSteps.push(async () => {
        await post("rubric", { before: after, items: before.map(asTyped) });
        await open("stay");
      });
    } catch (error) {
      if (!(error instanceof Conflict)) return say("editor-problem", `Not saved. ${error.message}`);
      byId("editor").close();
      throw error;
    }
    byId("editor").close();
  });
});

// Keys, and the buttons that stand for them.

const toggleItem = (index) => enqueue(() => state.rubric[index] && mark("item", state.rubric[index].id));
const toggleOpen = (id) => (byId(id).open = !byId(id).open);

function edit(id) {
  byId(id).focus();
  // While earlier keys are still at work, the field shows the answer before.
  if (id === "points" || isRunning) byId(id).select();
}

const KEYS = {
  f: () => enqueue(() => mark("full")),
  0: () => enqueue(() => mark("zero")),
  k: () => enqueue(() => state.isOutdated && mark("keep")),
  u: () => enqueue(undo),
  r: () => enqueue(editRubric),
  p: () => edit("points"),
  c: () => edit("comment"),
  q: () => toggleOpen("wording"),
  m: () => toggleOpen("model"),
  v: () => toggleOpen("verdicts"),
  n: () => ((showsNames = !showsNames), show(state)),
  Enter: () => move("unmarked"),
  ArrowRight: () => move("next"),
  ArrowLeft: () => move("previous"),
};
for (let digit = 1; digit <= 9; digit++) KEYS[digit] = () => toggleItem(digit - 1);

document.addEventListener("keydown", (event) => {
  const { target, ctrlKey, metaKey, altKey } = event;
  const isUndo = (ctrlKey || metaKey) && event.key === "z";
  const key = isUndo ? "u" : event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (target.closest("input, textarea, dialog, #comments") || (key === "Enter" && target.closest("a, button, summary"))) return;
  if (!Object.hasOwn(KEYS, key) || (!isUndo && (ctrlKey || metaKey || altKey))) return;
  event.preventDefault();
  if (!event.repeat || (key.startsWith("Arrow") && !isRunning)) KEYS[key]();
});

document.addEventListener("click", (event) => {
  const control = event.target.closest("button, summary");
  if (control?.dataset.key) KEYS[control.dataset.key]();
  if (control?.dataset.item) toggleItem(control.dataset.item);
  if (control?.id === "retry") byId("comment").dataset.isEdited ? commit(byId("comment")) : enqueue(failedStep);
  if (event.detail && !byId("editor").open) control?.blur(); // so that Enter moves on
});

window.addEventListener("beforeunload", (event) => {
  if (failedStep || steps.length || isSaving || document.querySelector("[data-is-edited]")) event.preventDefault();
});

const chosen = Number(new URLSearchParams(location.search).get("student"));
function openFirst() {
  if (chosen) return open("stay", [chosen]);
  return history.state ? open("group", [history.state]) : open("unmarked");
}
enqueue(Object.assign(openFirst, { isMove: true }));
