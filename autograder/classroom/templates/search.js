"use strict";
for (const box of document.querySelectorAll("input[data-table]")) {
  const rows = [...document.getElementById(box.dataset.table).tBodies[0].rows];
  const [count, showAll] = box.parentElement.querySelectorAll("span, button");
  const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

  function show(most) {
    const words = plain(box.value).split(/\s+/).filter(Boolean);
    const matching = (textOf) => rows.map((row) => words.every((word) => plain(textOf(row)).includes(word)));
    // A name finds that student, and not also those whose notes mention them.
    let matches = matching((row) => row.cells[0].textContent);
    if (!matches.includes(true)) matches = matching((row) => row.textContent);
    let found = 0;
    rows.forEach((row, index) => (row.hidden = !matches[index] || ++found > most));
    count.textContent = found > most ? `The first ${most} of ${found}` : `${found} of ${rows.length}`;
    showAll.hidden = found <= most;
  }

  box.addEventListener("input", () => show(100));
  showAll.addEventListener("click", () => show(Infinity));
  show(100);
}
