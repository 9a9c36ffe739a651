// Elements, numbers and axes. Names reach the page only as text nodes, never as markup.

// From Okabe and Ito's palette, which colour-blind readers can tell apart.
const BLUE = "#0072b2", SKY = "#9fd0ee", ORANGE = "#e69f00", VERMILION = "#b84a00";
const INK = "#1c2530", QUIET = "#566270", GREY = "#98a2ad", PALE = "#e6e9ed";

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}
const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);
const shape = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const moved = (x, y, ...children) => shape("g", { transform: `translate(${x},${y})` }, ...children);
const text = (x, y, words, more = {}) => shape("text", { x, y, ...more }, words);
const line = (x1, y1, x2, y2, stroke, width = 1) =>
  shape("line", { x1, y1, x2, y2, stroke, "stroke-width": width });
const box = (left, top, right, bottom, colour) =>
  shape("rect", {
    x: left, y: top, width: Math.max(right - left, 1), height: Math.max(bottom - top, 0), fill: colour,
  });
const MIDDLE = { "text-anchor": "middle" }, END = { "text-anchor": "end" };
const SMALL = { "font-size": 11.5, fill: QUIET }, BOLD = { "font-weight": "bold" };

function drawing(width, height, title, ...children) {
  const frame = { viewBox: `0 0 ${width} ${height}`, width, height, role: "img", "aria-label": title };
  const font = { "font-family": "Helvetica, Arial, sans-serif", "font-size": 13, fill: INK };
  return shape("svg", { ...frame, ...font }, box(0, 0, width, height, "#fff"), ...children);
}

// As words.number does.
function spell(value, percent = false) {
  if (percent) {
    if (value > 0 && value < 0.005) return "<1%";
    return value >= 0.995 && value < 1 ? ">99%" : `${Math.round(100 * value)}%`;
  }
  const rounded = Number(value.toPrecision(Math.abs(value) < 10 ? 2 : 3)), size = Math.abs(rounded);
  if (size && (size < 1e-4 || size >= 1e7)) return rounded.toExponential().replace("+", "");
  return rounded.toLocaleString("en", { maximumFractionDigits: 6 });
}

// A function from values to positions, wide enough for all these values, with round ticks.
function scale(values, from, to, { log = false, margin = 0.04, ticks = 4 } = {}) {
  const forward = log ? Math.log10 : (value) => value;
  let low = Infinity, high = -Infinity;
  for (const value of values.filter((value) => value !== null).map(forward)) {
    if (Number.isFinite(value)) [low, high] = [Math.min(low, value), Math.max(high, value)];
  }
  if (low > high) [low, high] = [0, 1];
  const extra = (high - low) * margin || (high > low ? 0 : 0.5);
  [low, high] = [low - extra, high + extra];
  const place = (value) => {
    const part = (forward(value) - low) / (high - low);
    return from + (to - from) * Math.min(Math.max(part || 0, 0), 1);
  };
  place.ticks = log ? logTicks(low, high, ticks) : evenTicks(low, high, ticks);
  return place;
}

function multiples(step, low, high) {
  const first = Math.ceil(low / step - 1e-9), last = Math.floor(high / step + 1e-9);
  return Array.from({ length: last - first + 1 }, (_, i) => Number(((first + i) * step).toPrecision(12)));
}

function evenTicks(low, high, most) {
  const least = (high - low) / most, power = 10 ** Math.floor(Math.log10(least));
  return multiples(power * [1, 2, 5, 10].find((factor) => power * factor >= least), low, high);
}

function logTicks(low, high, most) {
  if (high - low < 0.8) return evenTicks(10 ** low, 10 ** high, high > 4 ? most : most + 1);
  if (high - low >= 2) {
    return multiples(Math.ceil((high - low) / most), low, high).map((power) => Number(`1e${power}`));
  }
  return multiples(1, low - 1, high)
    .flatMap((power) => (high - low > most / 3 ? [1, 3] : [1, 2, 5]).map((digit) => Number(`${digit}e${power}`)))
    .filter((tick) => tick >= 10 ** low && tick <= 10 ** high);
}

// Ticks are spelled in full, since neighbours may differ only in a late digit.
function tickLabel(tick) {
  const size = Math.abs(tick);
  if (size && (size < 1e-3 || size >= 1e6)) return tick.toExponential().replace("+", "");
  return tick.toLocaleString("en", { maximumFractionDigits: 10 });
}

function bottomAxis(x, left, right, y, label = tickLabel) {
  const marks = x.ticks.flatMap((tick) => [
    line(x(tick), y, x(tick), y + 4, GREY),
    text(x(tick), y + 16, label(tick), { ...SMALL, ...MIDDLE }),
  ]);
  return shape("g", {}, line(left, y, right, y, GREY), ...marks);
}

// Axes around a plot that spans `left` to `right` and `top` to `bottom`.
function axes(x, y, [left, top, right, bottom], across, up) {
  const grid = y.ticks.flatMap((tick) => [
    line(left, y(tick), right, y(tick), PALE),
    text(left - 6, y(tick) + 4, tickLabel(tick), { ...SMALL, ...END }),
  ]);
  const turned = { ...MIDDLE, transform: `translate(${left - 52},${(top + bottom) / 2}) rotate(-90)` };
  return shape("g", {}, ...grid, bottomAxis(x, left, right, bottom),
    text((left + right) / 2, bottom + 36, across, MIDDLE), text(0, 0, up, turned));
}

// Entries are [colour, words]; their widths are guessed, as hidden text cannot be measured.
function legend(x, y, entries) {
  return shape("g", {}, ...entries.flatMap(([colour, words]) => {
    const parts = [box(x, y - 10, x + 11, y + 1, colour), text(x + 16, y, words, SMALL)];
    x += 34 + 5.5 * words.length;
    return parts;
  }));
}

function saveButton(svg, name) {
  const button = html("button", { class: "save" }, "Save as SVG");
  button.onclick = () => {
    // XML cannot hold most control characters, which a name might.
    const markup = new XMLSerializer().serializeToString(svg).replace(/[\0-\x08\v\f\x0e-\x1f]/g, " ");
    const href = `data:image/svg+xml;charset=utf-8,${encodeURIComponent(markup)}`;
    html("a", { href, download: `cellnoise-${name.replace(/[^\p{L}\p{N}]+/gu, "-").slice(0, 80)}.svg` }).click();
  };
  return button;
}
