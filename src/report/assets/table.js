// Sorts a table by the column whose heading is clicked. Cells with no value go last either way.
for (const heading of document.querySelectorAll("th")) {
  heading.addEventListener("click", () => {
    const body = heading.closest("table").tBodies[0];
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const compare = (...rows) => {
      const [a, b] = rows.map((row) => row.cells[heading.cellIndex]);
      const [x, y] = [a, b].map((cell) => Number(cell.dataset.value));
      if (isNaN(x) !== isNaN(y)) return isNaN(x) ? 1 : -1;
      return sign * (isNaN(x) ? a.textContent.localeCompare(b.textContent, "en", { numeric: true }) : x - y);
    };
    body.append(...[...body.rows].sort(compare));
  });
}

// On a phone a row becomes a card, whose cells need their headings.
for (const table of document.querySelectorAll("table")) {
  const titles = [...table.tHead.rows[0].cells].map((heading) => heading.textContent);
  for (const cell of table.querySelectorAll("td")) cell.dataset.title = titles[cell.cellIndex];
}
