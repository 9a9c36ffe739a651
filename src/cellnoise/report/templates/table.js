// The table of genes, from the columns that table.py packs. Only one page of rows is ever built.

const PAGE = 15;

function unpack({ size, noun, verdicts, texts, numbers }) {
  for (const column of texts) column.at = (row) => column.distinct[column.codes[row]];
  for (const column of numbers) {
    const characters = atob(column.packed), bytes = new Uint8Array(characters.length);
    for (let i = 0; i < bytes.length; i++) bytes[i] = characters.charCodeAt(i);
    const [codes, q05, q50, q95] = [0, 1, 2, 3].map((part) => new Float32Array(bytes.buffer, 4 * size * part, size));
    Object.assign(column, { q05, q50, q95, verdict: (row) => verdicts[codes[row]] });
  }
  const named = (label, row) => texts.find((column) => column.label === label)?.at(row) ?? "";
  return {
    noun, texts, numbers,
    rows: Array.from({ length: size }, (_, row) => row),
    gene: (row) => named("Gene", row),
    title: (row) => named("Gene", row) + (named("Group", row) && ` (${named("Group", row)})`),
    isSound: (row) => named("Fit", row) === "ok",
  };
}

// The number that a cell shows and sorts by. One that the prior decided has none.
function stated(column, row) {
  const values = { determined: column.q50, fixed: column.q50, "at most": column.q95, "at least": column.q05 };
  return values[column.verdict(row)]?.[row];
}

function numberCell(column, row) {
  const say = (value) => spell(value, column.percent), verdict = column.verdict(row), value = stated(column, row);
  const cell = html("td", { class: "number" });
  if (verdict === "undetermined") cell.append(html("small", {}, "not determined"));
  if (value === undefined) return cell;
  const sign = { "at most": "≤ ", "at least": "≥ " }[verdict];
  const below = verdict === "determined" ? `${say(column.q05[row]).replace("%", "")}–${say(column.q95[row])}` : sign ? "bound only" : verdict;
  cell.append(sign ? sign + say(value).replace(/[<>]/, "") : say(value), html("small", {}, below));
  return cell;
}

// `link(row)` gives what to do when a gene is clicked, if anything. `found(rows)` follows each search.
function showTable(table, link, found) {
  const [search, shown, previous, next, element] = ["search", "shown", "previous", "next", "table"].map((id) => document.getElementById(id));
  const isLast = (column) => column.label === "Reason";
  const columns = [...table.texts.filter((column) => !isLast(column)), ...table.numbers, ...table.texts.filter(isLast)];
  let ordered = table.rows, matches = ordered, start = 0;

  function textCell(column, row) {
    const open = column.label === "Gene" && link(row);
    const content = open ? Object.assign(html("a", { href: `#fit-${row}` }, column.at(row)), { onclick: open }) : column.at(row);
    return html("td", { class: column.label.toLowerCase() }, content);
  }

  function turnTo(first) {
    start = first;
    const page = matches.slice(start, start + PAGE);
    element.tBodies[0].replaceChildren(...page.map((row) =>
      html("tr", { class: table.isSound(row) ? "" : "unsound" },
        ...columns.map((column) => (column.at ? textCell : numberCell)(column, row)))));
    shown.textContent = page.length ? `${start + 1}–${start + page.length} of ${matches.length.toLocaleString("en")}` : "No match";
    previous.disabled = !start;
    next.disabled = start + PAGE >= matches.length;
  }

  // Every word must occur in the row. A gene of exactly that name comes first.
  function filter() {
    const query = search.value.trim().toLowerCase();
    matches = ordered;
    for (const word of query.split(/\s+/).filter(Boolean)) {
      const hits = table.texts.map((column) => column.distinct.map((entry) => entry.toLowerCase().includes(word)));
      matches = matches.filter((row) => table.texts.some((column, i) => hits[i][column.codes[row]]));
    }
    const isExact = (row) => table.gene(row).toLowerCase() === query;
    if (query) matches = [...matches.filter(isExact), ...matches.filter((row) => !isExact(row))];
    found(query ? matches : []);
    turnTo(0);
  }

  function sortBy(column, heading) {
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of heading.parentNode.children) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const keys = table.rows.map((row) => (column.at ? column.at(row) || undefined : stated(column, row)));
    const compare = column.at ? new Intl.Collator("en", { numeric: true }).compare : (a, b) => a - b;
    const known = table.rows.filter((row) => keys[row] !== undefined).sort((a, b) => sign * compare(keys[a], keys[b]));
    ordered = [...known, ...table.rows.filter((row) => keys[row] === undefined)];
    filter();
  }

  element.tHead.append(html("tr", {}, ...columns.map((column) => {
    const heading = html("th", { class: column.at ? "" : "number", scope: "col" },
      html("button", {}, column.label), html("small", {}, column.unit ?? ""));
    heading.onclick = () => sortBy(column, heading);
    return heading;
  })));
  search.oninput = filter;
  previous.onclick = () => turnTo(start - PAGE);
  next.onclick = () => turnTo(start + PAGE);
  previous.hidden = next.hidden = table.rows.length <= PAGE;
  filter();
}
