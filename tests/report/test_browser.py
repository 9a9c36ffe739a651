"""The page in headless Chromium, used as a reader would."""

import json
import re
from urllib.parse import unquote
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from report.pages import AWKWARD_NAMES, browse, estimate, gene, result_of, unfitted

import cellnoise as cn
from cellnoise.analysis.pipeline import fit_gene
from cellnoise.inference.settings import Settings
from cellnoise.report import words

SAVE = """
HTMLAnchorElement.prototype.click = function () { seen.saved.push([this.download, this.href]); };
seen.saved = [];
all("button.save").forEach((button) => button.click());
"""


def saved_texts(address):
    svg = ElementTree.fromstring(unquote(address.partition(",")[2]))
    assert svg.tag == "{http://www.w3.org/2000/svg}svg"
    return list(svg.itertext())


def test_sorting_searching_paging_and_choosing(tmp_path):
    sizes = np.random.default_rng(0).permutation(np.arange(2.0, 22.0))
    fits = [gene(f"g{i}", burst_size=estimate(s - 1, s, s + 1)) for i, s in enumerate(sizes)]
    fits += [
        gene("prior", burst_size=estimate(1.0, 999.0, 1e4, determined=False)),
        gene("bound", burst_size=estimate(0.1, 0.2, 0.5, note="upper bound only")),
        gene("misfit", row={"check": "fails"}, burst_size=estimate(40.0, 50.0, 60.0)),
        unfitted("g"),
    ]
    seen = browse(
        cn.write_report(result_of(*fits), tmp_path, genes="G3"),
        """
        const open = () => texts("article:not([hidden]):has(svg) h3");
        seen.asked = open();
        sort("Burst size"); seen.up = column("Gene"); seen.values = column("Burst size");
        document.getElementById("next").click(); seen.rest = column("Gene");
        sort("Burst size"); seen.down = column("Gene");
        sort("Gene"); seen.names = column("Gene");
        search(" G1 "); seen.found = column("Gene");
        search("fails fano"); seen.failing = column("Gene");
        all("#table a")[0].click(); seen.clicked = open();
        seen.warned = texts("article:not([hidden]) text").some((t) => t.includes("do not quote"));
        search("absent"); seen.none = [column("Gene"), texts("#shown")];
        const menu = document.getElementById("chooser");
        menu.selectedIndex = 7; menu.dispatchEvent(new Event("change")); seen.chosen = open();
        """,
    )
    by_size = ["bound", *(f"g{i}" for i in sizes.argsort()), "misfit"]
    assert seen["up"] + seen["rest"] == [*by_size, "prior", "g"]
    assert seen["values"][:3] == ["≤ 0.5", "2", "3"]
    assert seen["down"] == by_size[::-1][:15]
    assert seen["names"][:5] == ["bound", "g", "g0", "g1", "g2"]
    assert seen["found"] == ["g1", *(f"g{i}" for i in range(10, 20))]
    assert seen["failing"] == seen["clicked"] == ["misfit"] and seen["warned"]
    assert seen["none"] == [[], ["No match"]]
    assert (seen["asked"], seen["chosen"]) == (["g3"], ["g7"])


def test_names_stay_text(tmp_path):
    fits = [gene(name, name) for name in AWKWARD_NAMES] + [unfitted("x", reason="</script><i>")]
    result = result_of(*fits, name="</title><i>.csv", notes=["<i>note</i>"])
    seen = browse(
        cn.write_report(result, tmp_path),
        """
        [seen.genes, seen.groups, seen.reasons] = ["Gene", "Group", "Reason"].map(column);
        [seen.headings, seen.title] = [texts("article h3"), document.title];
        seen.findings = texts("#findings")[0];
        seen.strays = all("i, b b, h3 b, td b, main script").length;
        search("$x^$"); seen.found = column("Gene");
        """
        + SAVE,
    )
    titles = [f"{name} ({name})" for name in AWKWARD_NAMES]
    assert seen["genes"][:-1] == seen["groups"][:-1] == AWKWARD_NAMES
    assert seen["headings"] == titles and seen["reasons"][-1] == "</script><i>"
    assert all(text in seen["findings"] for text in [*titles, "<i>note</i>"])
    assert seen["title"].startswith("</title><i>.csv")
    assert seen["strays"] == 0 and seen["found"] == ["$x^$"]
    for title, (name, address) in zip(titles, seen["saved"], strict=True):
        assert re.fullmatch(r"cellnoise-[\w-]*\.svg", name)
        assert f"The fit of {title}" in saved_texts(address)


def test_real_fits_are_drawn_in_full(tmp_path):
    truth = cn.Parameters(k_on=0.05, k_off=0.5, k_1=5, k_2=1, d_1=0.2, d_2=0.05, eta_k_2=0.3)
    cells = cn.simulate(truth, n_cells=400, rng=0)
    (both,) = cn.read(pd.DataFrame({"mrna": cells.mrna, "protein": cells.protein}), gene_name="a")
    (counts,) = cn.read(pd.DataFrame({"mrna": cells.mrna}), gene_name="b", mrna_lifetime=5)
    compared = fit_gene(both, Settings(model="compare", ess=50), 0)
    counted = fit_gene(counts, Settings(model="two-state", leak=False, ess=50), 0)
    seen = browse(
        cn.write_report(result_of(compared, counted), tmp_path),
        """
        seen.heights = all("#fit-1 circle.cells").map((dot) => dot.cy.baseVal.value);
        seen.broken = all("svg").some((svg) => /NaN|undefined|null|Infinity/.test(svg.outerHTML));
        seen.cut = all("svg text").filter((text) => {
          const [own, frame] = [text, text.ownerSVGElement].map((e) => e.getBoundingClientRect());
          return own.width && (own.left < frame.left - 1 || own.right > frame.right + 1);
        }).map((text) => text.textContent);
        seen.requests = performance.getEntriesByType("resource").length;
        """
        + SAVE,
    )
    assert not seen["broken"] and seen["cut"] == [] and seen["requests"] == 0
    assert np.corrcoef(seen["heights"], np.bincount(cells.mrna))[0, 1] == pytest.approx(-1)
    first, second = (saved_texts(address) for _, address in seen["saved"])
    only_first = {"Protein per cell", "Noise split", "Probability of each model", "one-state"}
    assert only_first <= set(first) and not only_first & set(second)
    assert {"mRNA per cell", "Priors against posteriors", "k_on, per min"} <= set(second)
    assert f"measured {words.number(cells.mrna.mean())} per cell" in second


def test_a_whole_matrix(tmp_path):
    """Four in five genes are determined, and the last gene has the largest, rarest bursts."""
    quantities = ("burst_size", "burst_frequency", "mrna_mean", "mrna_noise")
    values = np.random.default_rng(0).lognormal(size=(20_000, 4))
    values[-1, :2] = 1234.0, 0.001
    fits = [
        gene(
            f"g{i}",
            **{
                q: estimate(v / 2, v, 2 * v, "", i % 5 > 0)
                for q, v in zip(quantities, row, strict=True)
            },
        )
        for i, row in enumerate(values.tolist())
    ]
    path = cn.write_report(result_of(*fits), tmp_path, genes=["g19999"])
    assert path.stat().st_size < 3e6
    numbers = [0, 1e-7, 0.00123, 0.996, 9.96, 12.34, 999.9, 123456, 3.21e9]
    seen = browse(
        path,
        f"seen.spelled = {json.dumps(numbers)}.map((value) => spell(value));"
        """
        const dots = (selector, svg) => all(selector, svg).flatMap((path) =>
          [...path.getAttribute("d").matchAll(/M([^,]+),([^h]+)/g)].map((at) => [+at[1], +at[2]]));
        const plots = all("#scatters svg"), points = dots(".points path", plots[0]);
        seen.points = plots.map((svg) => dots(".points path", svg).length);
        seen.corner = [0, 1].map((axis) => Math.min(...points.map((point) => point[axis])));
        seen.elements = all("*").length;
        seen.cards = texts("article h3");
        sort("Burst size"); sort("Burst size"); seen.largest = column("Burst size")[0];
        search("g19999"); seen.marked = dots(".marks path", plots[0])[0];
        const at = new DOMPoint(...seen.corner).matrixTransform(plots[0].getScreenCTM());
        plots[0].dispatchEvent(new PointerEvent("pointermove", { clientX: at.x, clientY: at.y }));
        seen.pointed = plots[0].lastChild.textContent;
        """,
    )
    assert seen["points"] == [16_000, 16_000] and seen["elements"] < 1000
    assert seen["cards"] == ["g19999"] and seen["largest"] == "1,230"
    assert seen["marked"] == seen["corner"] and seen["pointed"] == "g19999"
    assert seen["spelled"] == [words.number(value) for value in numbers]


@pytest.mark.parametrize("fits", [[], [unfitted("a")]])
def test_a_run_without_fits_still_opens(tmp_path, fits):
    path = cn.write_report(result_of(*fits, pending=["b"]), tmp_path)
    seen = browse(path, 'seen.rows = texts("#table td"); seen.findings = texts("#findings")[0];')
    assert seen["rows"] == ["a", "no-data", "all counts are zero"] * len(fits)
    assert "No gene was fitted" in seen["findings"]


def test_a_broken_script_is_noticed(tmp_path):
    path = cn.write_report(result_of(gene("a")), tmp_path)
    path.write_text(
        path.read_text("utf-8").replace("function geneFigure", "function lost"), "utf-8"
    )
    with pytest.raises(AssertionError, match="geneFigure"):
        browse(path, "")
