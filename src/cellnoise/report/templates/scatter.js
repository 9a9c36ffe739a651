// One quantity against another, a point for each fit that the model matches.

const LEAST_POINTS = 9;

// Returns a figure with `mark(rows)`, which rings those rows' points, or null if points are few.
function scatter(table, acrossName, upName, caption) {
  const determined = (column, row) => column.verdict(row) === "determined";
  const [across, up] = [acrossName, upName].map((name) => {
    const count = (column) => table.rows.filter((row) => determined(column, row)).length;
    return table.numbers.filter((column) => column.quantity === name).sort((a, b) => count(b) - count(a))[0];
  });
  if (!across || !up) return null;
  const rows = table.rows.filter((row) =>
    table.isSound(row) && [across, up].every((column) => determined(column, row) && column.q50[row] > 0));
  if (rows.length < LEAST_POINTS) return null;

  const frame = [72, 28, 528, 372], options = { log: true, ticks: 6 };
  const x = scale(rows.map((row) => across.q50[row]), frame[0], frame[2], options);
  const y = scale(rows.map((row) => up.q50[row]), frame[3], frame[1], options);
  const points = new Map(rows.map((row) => [row, [x(across.q50[row]), y(up.q50[row])]]));
  const dots = (chosen, stroke, size, opacity) => shape("path", {
    d: chosen.map((row) => `M${points.get(row).map((value) => value.toFixed(1))}h0`).join(""),
    stroke, opacity, "stroke-width": size, "stroke-linecap": "round",
  });
  // An element a point would be slow, and a single path would hide where points pile up.
  const layers = Array.from({ length: 16 }, (_, layer) => rows.filter((_, i) => i % 16 === layer));
  const [size, opacity] = rows.length > 1000 ? [3.5, 0.3] : [7, 0.65];
  const heading = (column) => column.label + (column.unit ? ` (${column.unit})` : "");
  const marks = shape("g", { class: "marks" }), pointed = text(frame[2], 16, "", { ...END, ...BOLD });
  const svg = drawing(540, 420, caption, axes(x, y, frame, heading(across), heading(up)),
    shape("g", { class: "points" }, ...layers.map((layer) => dots(layer, BLUE, size, opacity))), marks, pointed);

  svg.onpointermove = (event) => {
    const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
    let nearest = null, least = 12;
    for (const [row, [left, top]] of points) {
      const distance = Math.hypot(left - at.x, top - at.y);
      if (distance < least) [nearest, least] = [row, distance];
    }
    pointed.textContent = nearest === null ? "" : table.title(nearest);
  };
  svg.onpointerleave = () => (pointed.textContent = "");

  const count = `${rows.length.toLocaleString("en")} of ${table.rows.length.toLocaleString("en")} ${table.noun}s`;
  const figure = html("figure", {}, svg,
    html("figcaption", {}, `${caption} Shown: the ${count} that the model fits and for which both are determined. Point at one for its name; a search marks its matches.`),
    saveButton(svg, `${upName} against ${acrossName}`));
  figure.mark = (found) => {
    const shown = found.filter((row) => points.has(row));
    marks.replaceChildren(dots(shown, INK, size + 3, 1), dots(shown, ORANGE, size + 1.5, 1));
  };
  return figure;
}
