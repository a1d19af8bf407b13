const byText = new Intl.Collator(undefined, { numeric: true }).compare;

function sortBy(heading) {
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
}

function filter(listing, words) {
  const rows = [...listing.querySelector("tbody").rows];
  const text = (row) => [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase();
  for (const row of rows) row.hidden = !text(row).includes(words.trim().toLowerCase());
  const counts = [rows.filter((row) => !row.hidden).length, rows.length];
  listing.querySelector("output").value = counts.map((n) => n.toLocaleString("en")).join(" of ") + " rows";
}

// A table too wide for the screen wraps its ranges, or else becomes a card per row, so that no
// number is out of sight.
function fit(listing) {
  const box = listing.querySelector(".scroll");
  const fits = () => !listing.open || box.scrollWidth <= box.clientWidth;
  listing.classList.remove("tight", "cards");
  listing.classList.toggle("tight", !fits());
  if (fits()) return;
  const headings = [...listing.querySelectorAll("th")].map((heading) => heading.textContent);
  for (const cell of listing.querySelectorAll("td")) {
    cell.dataset.heading = headings[cell.cellIndex];
    cell.classList.toggle("blank", cell.textContent === "–");
  }
  listing.classList.add("cards");
}

function showEvidence() {
  const target = document.getElementById(location.hash.slice(1));
  if (!target?.matches(".listing")) return;
  target.open = true;
  fit(target);
  target.querySelector("mark")?.scrollIntoView({ block: "center" });
  target.scrollIntoView();
}

const listings = document.querySelectorAll(".listing");
for (const listing of listings) {
  for (const heading of listing.querySelectorAll("th")) heading.onclick = () => sortBy(heading);
  fit(listing);
  // Cards are long, so those that no finding quotes start closed.
  if (listing.matches(".cards") && !listing.querySelector("mark")) listing.open = false;
  listing.ontoggle = () => fit(listing);
  const search = listing.querySelector("input");
  if (search) (search.oninput = () => filter(listing, search.value))();
}

const contents = document.querySelector("nav details");
const wide = matchMedia("(min-width: 64rem)");
(wide.onchange = contents.lastChild.onclick = () => (contents.open = wide.matches))();
addEventListener("resize", () => listings.forEach(fit));
addEventListener("hashchange", showEvidence);
addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("main details")) details.open = true;
});
showEvidence();
