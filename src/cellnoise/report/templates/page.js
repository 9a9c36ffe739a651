// Puts the parts together.

const data = JSON.parse(document.getElementById("data").textContent);
const table = unpack(data.table), chooser = document.getElementById("chooser");

// A gene's figure is drawn when it is first shown.
function showDetails(rows) {
  for (const [row, gene] of Object.entries(data.panels)) {
    const card = document.getElementById(`fit-${row}`);
    card.hidden = !rows.includes(Number(row));
    if (card.hidden || card.querySelector("figure")) continue;
    const svg = geneFigure(gene);
    card.append(html("figure", {}, svg, saveButton(svg, gene.title)));
  }
  if (chooser) chooser.value = rows[0];
}

const scatters = [
  scatter(table, "burst_frequency", "burst_size", "Burst size against frequency."),
  scatter(table, "mrna_mean", "mrna_noise", "Noise against mean."),
].filter(Boolean);
document.getElementById("scatters")?.append(...scatters);

showTable(
  table,
  (row) => row in data.panels && (() => showDetails(chooser ? [row] : data.opened)),
  (rows) => scatters.forEach((figure) => figure.mark(rows)),
);
showDetails(data.opened);
if (chooser) chooser.onchange = () => showDetails([Number(chooser.value)]);

for (const button of document.querySelectorAll("button.copy")) {
  button.onclick = () => {
    // Where the clipboard is refused, the words are at least selected.
    getSelection().selectAllChildren(button.previousElementSibling);
    navigator.clipboard?.writeText(button.previousElementSibling.textContent).catch(() => {});
  };
}
