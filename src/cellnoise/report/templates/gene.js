// One gene's figure, from the values that details.py prepares.

const WIDTH = 1110, COLUMNS = 5, PANEL = WIDTH / COLUMNS, PANEL_HEIGHT = 128;
const isStated = (item) => item.verdict !== "undetermined";
const colourOf = (item) => (item.verdict === "determined" ? BLUE : isStated(item) ? ORANGE : GREY);
const VERDICT_KEY = [[PALE, "prior, 90%"], [BLUE, "posterior: determined"], [ORANGE, "only bounded"], [GREY, "not determined"]];

function geneFigure(gene) {
  const sections = [
    ["Cells against the model", gene.histograms, histograms,
      [[INK, "measured"], [SKY, "predicted, 90%"], [BLUE, "predicted median"]]],
    ["Statistics against the model", gene.statistics, (items) => grid(items, statisticPanel),
      [[INK, "measured"], [BLUE, "predicted: median and 90%"]]],
    ["Noise split", gene.split, noiseSplit, VERDICT_KEY],
    ["Priors against posteriors", gene.parameters, (items) => grid(items, parameterPanel), VERDICT_KEY],
    ["Probability of each model", gene.evidence, evidence, []],
  ];
  const parts = [text(8, 20, `The fit of ${gene.title}`, { ...BOLD, "font-size": 16 })];
  if (gene.trouble) {
    const warning = "This fit fails its check or fell short of its target: do not quote its numbers.";
    parts.push(text(WIDTH - 8, 20, warning, { ...END, ...BOLD, fill: VERMILION }));
  }
  let y = 32;
  for (const [heading, items, draw, key] of sections.filter(([, items]) => items.length)) {
    const [content, height] = draw(items);
    parts.push(line(8, y, WIDTH - 8, y, PALE), text(8, y + 22, heading, { ...BOLD, "font-size": 14 }),
      legend(2 * PANEL + 8, y + 22, key), moved(0, y + 36, ...content));
    y += 36 + height;
  }
  return drawing(WIDTH, y, `The fit of ${gene.title}`, ...parts);
}

function grid(items, draw) {
  const panels = items.map((item, i) =>
    moved((i % COLUMNS) * PANEL + 8, Math.floor(i / COLUMNS) * PANEL_HEIGHT, ...draw(item)));
  return [panels, Math.ceil(items.length / COLUMNS) * PANEL_HEIGHT];
}

// Only a prediction or a determined quantity gets a dot for its median.
function interval(x, y, [low, middle, high], colour) {
  const dot = shape("circle", { cx: x(middle), cy: y, r: 4, fill: colour, stroke: "#fff" });
  return [line(x(low), y, x(high ?? Infinity), y, colour, 3), ...(colour === BLUE ? [dot] : [])];
}

// A small distribution over its own axis. `behind` draws what it is set against.
function distribution(item, others, colour, behind) {
  const [left, right, top, bottom] = [6, PANEL - 30, 52, 98];
  const { ends = [], counts = [] } = item.density ?? {};
  const x = scale([...item.interval, ...ends, ...others], left, right, { log: item.log });
  const start = x(ends[0]), step = (x(ends[1]) - start) / counts.length, most = Math.max(...counts);
  const floor = bottom - 10;
  const outline = counts.map((count, i) => `V${floor - ((floor - top - 2) * count) / most}H${start + (i + 1) * step}`);
  return [
    behind(x, top, bottom),
    shape("path", { d: `M${start},${floor}${outline.join("")}V${floor}Z`, fill: colour, opacity: 0.5 }),
    ...interval(x, bottom - 5, item.interval, colour),
    bottomAxis(x, left, right, bottom),
  ];
}

function statisticPanel(item) {
  const alarm = item.fails ? { ...BOLD, fill: VERMILION } : {};
  const measured = (x, top, bottom) => line(x(item.measured), top, x(item.measured), bottom, INK, 2.5);
  return [
    text(0, 12, item.label, { ...BOLD, ...alarm }),
    text(0, 28, item.text),
    text(0, 43, item.fails ? `${item.remark}: fails the check` : item.remark, { ...SMALL, ...alarm }),
    ...distribution(item, [item.measured], BLUE, measured),
  ];
}

function parameterPanel(item) {
  const prior = (x, top, bottom) => box(x(item.prior[0]), top, x(item.prior[1] ?? Infinity), bottom, PALE);
  return [
    text(0, 12, item.label, BOLD),
    text(0, 28, item.text, isStated(item) ? {} : { fill: QUIET }),
    text(0, 43, [item.name, item.remark || item.unit].filter(Boolean).join(", "), SMALL),
    ...distribution(item, item.prior, colourOf(item), prior),
  ];
}

// Rows of [label, marks, words] over an axis from 0 to 100%.
function percentRows(rows, axisLabel) {
  const [left, right] = [225, 425], x = scale([0, 1], left, right, { margin: 0, ticks: 2 });
  const parts = rows.flatMap(([label, marks, words, style], i) => [
    text(left - 10, 24 * i + 16, label, { ...END, ...style }),
    ...marks(x, 24 * i + 12),
    text(right + 10, 24 * i + 16, words),
  ]);
  const bottom = 24 * rows.length + 2;
  parts.push(bottomAxis(x, left, right, bottom, (tick) => spell(tick, true)),
    text((left + right) / 2, bottom + 32, axisLabel, { ...SMALL, ...MIDDLE }));
  return [parts, bottom + 44];
}

function sideBySide(blocks) {
  return [blocks.map(([parts], i) => moved((i * WIDTH) / 2, 0, ...parts)), Math.max(...blocks.map(([, height]) => height))];
}

function noiseSplit(items) {
  const row = (item) => [
    item.label,
    (x, y) => [box(x(item.prior[0]), y - 8, x(item.prior[1]), y + 8, PALE), ...interval(x, y, item.interval, colourOf(item))],
    item.text,
    item.name.includes("_share_") ? {} : BOLD,
  ];
  const bySpecies = ["mrna", "protein"].map((species) => items.filter((item) => item.name.startsWith(species)));
  return sideBySide(bySpecies.filter((own) => own.length).map((own) => {
    const shared = own.some((item) => item.name.includes("_share_"));
    return percentRows(own.map(row), `of the total variance${shared ? "; for each rate, of the extrinsic part" : ""}`);
  }));
}

function evidence(models) {
  return percentRows(models.map(({ model, probability, status }) => [
    model,
    (x, y) => [box(x(0), y - 8, x(probability), y + 8, BLUE)],
    (probability === null ? "unknown" : spell(probability, true)) + (status === "ok" ? "" : ` (${status})`),
  ]), "if all are equally likely beforehand");
}

function histograms(items) {
  return sideBySide(items.map((bins) => {
    const frame = [72, 6, items.length > 1 ? WIDTH / 2 - 24 : 0.7 * WIDTH, 186];
    const { observed, q05, q50, q95 } = bins, width = bins.high[0] - bins.low[0];
    // A whole count sits in the middle of its bin.
    const shift = bins.low.every(Number.isInteger) ? 0.5 : 0;
    const [low, high] = [bins.low, bins.high].map((edges) => edges.map((edge) => edge - shift));
    const x = scale([...low, ...high], frame[0], frame[2], { margin: 0.005, ticks: 8 });
    const y = scale([0, ...[...observed, ...q95].map((cells) => 1.05 * cells)], frame[3], frame[1], { margin: 0, ticks: 5 });
    const median = q50.map((cells, i) => `${i ? "L" : "M"}${x(low[i])},${y(cells)}H${x(high[i])}`).join("");
    const parts = [
      axes(x, y, frame, `${bins.species} per cell`, width === 1 ? "Cells" : `Cells per bin of ${spell(width)}`),
      shape("g", { "shape-rendering": "crispEdges" }, ...low.map((_, i) => box(x(low[i]), y(q95[i]), x(high[i]), y(q05[i]), SKY))),
      shape("path", { d: median, fill: "none", stroke: BLUE, "stroke-width": 1.5 }),
      ...observed.map((cells, i) => shape("circle", { class: "cells", cx: x((low[i] + high[i]) / 2), cy: y(cells), r: 3 })),
    ];
    return [parts, frame[3] + 48];
  }));
}
