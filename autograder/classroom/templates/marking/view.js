// Draws the state that the server sent. Only answers, checks and labels are HTML, which the server has made safe.

export const byId = (id) => document.getElementById(id);

const SHOWN_COMMENTS = 5;
const SHOWN_MEMBERS = 200;

export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function say(id, text) {
  byId(id).textContent = text;
  byId(id).hidden = !text;
}

export function drawSaved(text, isSaved) {
  byId("saved").textContent = text;
  byId("saved").classList.toggle("unsaved", !isSaved);
}

export function draw(state, before, showsNames) {
  if (state.answer !== before?.answer) {
    byId("answer").innerHTML = state.html;
    window.scrollTo(0, 0);
  }
  const [marked, total] = state.progress;
  Object.assign(byId("progress"), { max: total, value: marked });
  byId("counts").textContent = `${marked} / ${total} marked`;
  byId("position").textContent = `Answer ${state.position[0]} of ${state.position[1]}`;
  byId("finished").hidden = marked < total;
  byId("outdated").hidden = !state.isOutdated;
  byId("checks").innerHTML = state.checks;
  say("problem", state.problem);
  say("copies", state.copies > 1 ? `This long answer is the same in ${state.copies} uploads.` : "");
  const isNew = state.points === null && state.pointsOfSame.length;
  say("same", isNew ? `The same answer got ${state.pointsOfSame.join(" or ")} points before.` : "");
  drawStudents(state, showsNames);
  drawMark(state);
}

export function drawComments(state) {
  const typed = byId("comment").value;
  const words = typed === (state.mark?.comment ?? "") ? [] : typed.toLowerCase().split(/\s+/);
  const found = state.comments.filter((text) => text !== typed && words.every((word) => text.toLowerCase().includes(word)));
  if (byId("comments").contains(document.activeElement)) return; // one of them is being chosen
  byId("comments").replaceChildren(...found.slice(0, SHOWN_COMMENTS).map((text) => make("button", { title: text }, text)));
}

function drawStudents({ students, code }, showsNames) {
  const name = (student) => (showsNames ? student.name : student.alias);
  const page = `${byId("marking").dataset.root}/students/${students[0].number}`;
  const isGroup = students.length > 1;
  const group = make("b", {}, `${students.length} students gave this answer, and get this mark`);
  byId("who").replaceChildren(isGroup ? group : make("a", { href: page, title: "Their files, scores and name" }, name(students[0])));
  byId("group").hidden = !isGroup;
  byId("members").replaceChildren(
    ...students.slice(0, SHOWN_MEMBERS).flatMap((each) => [make("a", { href: `?student=${each.number}` }, name(each)), " "]),
  );
  byId("code").textContent = `${isGroup ? `Code of ${name(students[0])}` : "Their code"}: ${code}`;
  byId("names").ariaPressed = showsNames;
}

function drawMark(state) {
  const { mark, points } = state;
  byId("items").replaceChildren(
    ...state.rubric.map((item, index) => {
      const button = make("button", { className: "item", title: `Given to ${state.uses[index]}` });
      button.append(make("kbd", {}, index < 9 ? index + 1 : "·"), make("span", { innerHTML: state.labels[index] }));
      button.append(make("b", {}, String(item.points).replace("-", "−")));
      button.dataset.item = index;
      button.ariaPressed = Boolean(mark?.items.includes(item.id));
      return button;
    }),
  );
  byId("full").ariaPressed = points !== null && mark.start === null && !mark.items.length;
  byId("zero").ariaPressed = points !== null && mark.start === 0;
  // A reply to an earlier key must not wipe what is being typed.
  for (const [id, value] of [["points", points ?? ""], ["comment", mark?.comment ?? ""]]) {
    if (byId(id).dataset.isEdited) continue;
    byId(id).value = value;
    if (id === "points" && document.activeElement === byId(id)) byId(id).select();
  }
  drawComments(state);
}
