const byText = new Intl.Collator(undefined, { numeric: true }).compare;

for (const heading of document.querySelectorAll(".sortable th")) {
  heading.addEventListener("click", () => {
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of heading.parentNode.children) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const body = heading.closest("table").tBodies[0];
    const order = (first, second) => {
      const [a, b] = [first, second].map((row) => row.cells[heading.cellIndex]);
      if (!heading.classList.contains("number")) return sign * byText(a.textContent, b.textContent);
      // Empty cells go last in either direction.
      const empty = ("value" in b.dataset) - ("value" in a.dataset);
      return empty || sign * (a.dataset.value - b.dataset.value) || 0;
    };
    body.append(...[...body.rows].sort(order));
  });
}

// Several listings may offer one table, which the page holds once.
for (const link of document.querySelectorAll("a[data-table]")) {
  const { href, download } = document.getElementById("csv-" + link.dataset.table);
  Object.assign(link, { href, download });
}

addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("details")) details.open = true;
});
