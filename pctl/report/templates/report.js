"use strict";

const FIRST_ROWS = 25;
const count = (number) => number.toLocaleString("en");

function makeBrowsable(browser) {
  const body = browser.querySelector("tbody");
  const [search, menu, status, more] =
    ["input", "select", "output", ".more"].map((part) => browser.querySelector(part));
  const rows = Array.from(body.rows, (row) => ({
    row,
    text: Array.from(row.cells, (cell) => cell.textContent).join(" ").toLowerCase(),
  }));
  let limit = FIRST_ROWS;

  function show() {
    const words = search.value.toLowerCase().split(/\s+/);
    const matches = rows.filter(({ row, text }) =>
      (!menu.value || row.dataset.kind === menu.value) && words.every((w) => text.includes(w)));
    const shown = document.createDocumentFragment();
    for (const { row } of matches.slice(0, limit)) shown.append(row);
    status.textContent = `Showing ${count(shown.childElementCount)} of ${count(matches.length)}` +
      (matches.length < rows.length ? ` that match, from ${count(rows.length)}.` : ".");
    more.hidden = matches.length <= limit;
    body.replaceChildren(shown);
  }

  function sortBy(heading) {
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const { compare } = new Intl.Collator(undefined, { numeric: true });
    rows.sort((first, second) => {
      const [a, b] = [first, second].map(({ row }) => row.cells[heading.cellIndex]);
      if (!("sort" in a.dataset)) return sign * compare(a.textContent, b.textContent);
      const [x, y] = [Number(a.dataset.sort), Number(b.dataset.sort)];
      // Missing numbers go last in either direction.
      return isNaN(x) - isNaN(y) || sign * (x - y) || 0;
    });
    show();
  }

  search.addEventListener("input", show);
  menu.addEventListener("change", show);
  more.addEventListener("click", () => { limit = Infinity; show(); });
  for (const heading of browser.querySelectorAll("th")) {
    heading.addEventListener("click", () => sortBy(heading));
  }
  browser.querySelector(".controls").hidden = false;
  show();
}

// Parts are named box-3 and link-3-7, after the numbers of their boxes.
function makePickable(graph) {
  const parts = Array.from(graph.querySelectorAll("[data-part]"));
  const boxesOf = (part) => part.dataset.part.split("-").slice(1);

  function pick(box) {
    graph.classList.toggle("picking", Boolean(box));
    if (!box) return;
    const touching = parts.filter((part) => boxesOf(part).includes(boxesOf(box)[0]));
    const neighbours = new Set(touching.flatMap(boxesOf).map((number) => `box-${number}`));
    for (const part of parts) {
      part.classList.toggle("picked", touching.includes(part) || neighbours.has(part.dataset.part));
    }
  }

  graph.addEventListener("mouseover", (event) => pick(event.target.closest("[data-part^=box]")));
  graph.addEventListener("mouseleave", () => pick(null));
}

// Phones hide scroll bars, so what is too wide has to say so.
const widths = new ResizeObserver((entries) => requestAnimationFrame(() => {
  for (const { target } of entries) {
    target.classList.toggle("wide", target.scrollWidth > target.clientWidth + 1);
  }
}));

document.querySelectorAll(".scroll").forEach((part) => widths.observe(part));
document.querySelectorAll(".browser").forEach(makeBrowsable);
document.querySelectorAll(".graph svg").forEach(makePickable);
