// The report's buttons. Each row carries its own line of the file of marks, less the mark.
"use strict";
const bar = document.getElementById("marks");
const marks = new Map(); // from a row's number to its mark and line

document.addEventListener("click", ({ target }) => {
  const { mark } = target.dataset;
  if (!mark) return;
  const { row, line } = target.closest("tr").dataset;
  const again = marks.get(row)?.mark === mark; // a second click takes the mark back
  marks.delete(row);
  if (!again) marks.set(row, { mark, line: JSON.parse(line) });
  for (const button of document.querySelectorAll(`tr[data-row="${row}"] button`)) {
    button.setAttribute("aria-pressed", !again && button.dataset.mark === mark);
  }
  bar.querySelector("output").textContent = marks.size;
  bar.querySelector("button").disabled = !marks.size;
  bar.dataset.unsaved = marks.size ? "yes" : "";
});

bar.querySelector("button").addEventListener("click", () => {
  const lines = [...marks.values()].map(({ mark, line }) => mark + line);
  const link = document.createElement("a");
  link.href = URL.createObjectURL(
    new Blob([JSON.parse(bar.dataset.start), ...lines], { type: "text/csv" }),
  );
  link.download = "marks.csv";
  link.click();
  bar.dataset.unsaved = "";
});

addEventListener("beforeunload", (event) => {
  if (bar.dataset.unsaved) event.preventDefault();
});
