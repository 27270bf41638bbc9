"use strict";
for (const box of document.querySelectorAll("input[data-table]")) {
  const rows = [...document.getElementById(box.dataset.table).tBodies[0].rows];
  const [count, showAll] = box.parentElement.querySelectorAll("span, button");
  const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
  let texts;

  function show(most) {
    const words = plain(box.value).split(/\s+/).filter(Boolean);
    if (words.length) texts ??= rows.map((row) => plain([...row.cells].map((cell) => cell.textContent).join(" ")));
    let found = 0;
    rows.forEach((row, index) => {
      row.hidden = !words.every((word) => texts[index].includes(word)) || ++found > most;
    });
    count.textContent = found > most ? `The first ${most} of ${found}` : `${found} of ${rows.length}`;
    showAll.hidden = found <= most;
  }

  box.addEventListener("input", () => show(100));
  showAll.addEventListener("click", () => show(Infinity));
  show(100);
}
