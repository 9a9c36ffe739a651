"""Each layout, with its options and its messages."""

import math
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import cellnoise as cn
from cellnoise.data.csv_text import write_csv
from cellnoise.data.reporters import read_reporters

COUNTS = {"Rest": [0, 3, 3, 7, 1, 0], "nan": [2, 2, 9, 0, 4, None]}
CELLS = pd.DataFrame(COUNTS, index=[f"cell{i}" for i in range(6)])
LONG = CELLS.rename_axis("cell").reset_index().melt("cell", var_name="gene", value_name="count")
BINS = pd.DataFrame({g: CELLS[g].value_counts().reindex(range(10), fill_value=0) for g in CELLS})
LAYOUTS = {
    "cells": CELLS,
    "numbered cells": CELLS.reset_index(drop=True),
    "genes": CELLS.T,
    "long": LONG,
    "long without cells": LONG.drop(columns="cell"),
    "histograms": BINS.rename_axis("count"),
    "long histograms": LONG.groupby(["gene", "count"]).size().rename("cells"),
}


@pytest.mark.parametrize("suffix", ["", ".csv", ".xlsx"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_agree(tmp_path, layout, suffix):
    source = LAYOUTS[layout]
    if suffix == ".csv":
        source.to_csv(source := tmp_path / "a.csv")
    elif suffix:
        source.to_excel(source := tmp_path / "a.xlsx", merge_cells=False)
    data = cn.read(source)
    assert data.keys == [("Rest", ""), ("nan", "")]
    for gene in pickle.loads(pickle.dumps(list(data))):
        values = CELLS[gene.gene].dropna().to_numpy()
        assert gene.counts.values.repeat(gene.counts.cells).tolist() == sorted(values)
        fano = values.var(ddof=1) / values.mean()
        assert gene.statistics == approx({"mrna_mean": values.mean(), "mrna_fano": fano})
        assert (gene.cells, gene.mrna, gene.counts.sizes) == (len(values), None, None)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (",a,b\nu,1,2\nv,3,4\n", {}, "--layout cells-by-genes or --layout genes-by-cells"),
        ("0,5\n1,9\n2,4\n3,1\n4,1\n", {}, "--layout histogram"),
        ("n,a\n0,5\n1,9\n2,4\n3,1\n4,1\n", {}, "--layout histogram"),
        ("c1,c2,c3,c4,c5\n1,2,3,4,5\n", {}, "look like cells"),
        ("a,b\n1,2\n\n3,-4\n", {}, "Row 4, column 'b': -4 is negative"),
        ("a,b\n1,2\n0.69,4\n", {}, "Row 3, column 'a': 0.69 .* log-transformed"),
        ("a,b\n1,2\n3,4\nl,5\n", {}, "Row 4, column 'a': 'l' is not a number"),
        ("a\n1\n100001\n", {}, "limit of 100,000"),
        ("mrna,protein\n1,2.5\n", {}, "--protein-scale"),
        ("count,fraction\n0,0.5\n1,0.5\n", {}, "--cells"),
        ("count,cells\n0,5\n0,7\n", {}, "repeats a count"),
        ("gene,mean,variance\na,1,2\n", {}, "mrna_mean"),
        ("a,area\n1,2\n2,0\n", {"size_column": "area"}, "Row 3"),
        ("a,strain\n1,x\n", {"group": "strian"}, "Did you mean 'strain'"),
        ("a\n1\n", {"gruop": "a"}, "Did you mean 'group'"),
        ("a\n1\n", {"layer": "a"}, "does not apply"),
        ("a\n1\n", {"mrna_lifetime": -1}, "not a positive time"),
        ("a\n1\n", {"mrna_lifetime": 1, "mrna_half_life": 1}, "not both"),
    ],
)
def test_messages(saved, text, options, message):
    with pytest.raises(cn.InputError, match=message):
        cn.read(saved(text), **options)


def test_columns_that_are_not_genes(saved):
    path = saved("Cell,Time (h),cellArea,Rest,Nanog\n1,2,30,4,5\n2,2,41,6,7\n")
    assert cn.read(path).genes == ["Rest", "Nanog"]
    assert "'Cell', 'Time (h)', 'cellArea'" in cn.read(path).notes[0]
    assert cn.read(path, ignore="rest").genes == ["Nanog"]
    assert cn.read(path, columns="Time (h),Rest").genes == ["Time (h)", "Rest"]


def test_a_bad_gene_does_not_stop_the_others(saved):
    rows = ["a,10,1,0.5", "b,10,0,1", "c,10,high,1", "d,1,1,1", "e,10,,", "f,10,1,-1", "a,9,2,2"]
    data = cn.read(saved("gene,cells,mrna_mean,mrna_fano\n" + "\n".join(rows)))
    assert [o.gene for o in data if not o.problem] == ["a", "a-1"]
    assert "mrna_mean is 'high'" in next(iter(data.select("c"))).problem
    data = cn.read(saved("zero,lone,none,flat\n0,1,,2\n0,,,2\n"))
    assert [bool(o.problem) for o in data] == [True, True, True, False]


def test_mrna_and_protein(saved):
    path = saved("mrna,protein\n1,10\n4,50\n,7\n2,0\n", "lacZ.csv")
    [gene] = cn.read(path)
    assert (gene.gene, gene.cells, gene.protein_unit) == ("lacZ", 3, "molecules")
    assert (gene.mrna.tolist(), gene.protein.tolist()) == ([1, 4, 2], [10, 50, 0])
    assert gene.statistics["protein_variance"] == approx(700)
    assert gene.statistics["correlation"] == approx(35 / math.sqrt(7 / 3 * 700))
    [scaled] = cn.read(path, protein="protein", protein_scale="4")
    assert (scaled.protein.tolist(), scaled.mrna) == ([2.5, 12.5, 1.75, 0], None)
    assert scaled.protein_unit == "fluorescence"
    [again] = cn.read(cn.read(path, protein_scale="unknown").summaries())
    assert again.protein_unit == "arbitrary"


@pytest.mark.parametrize("heights", ["0.5,0.3,0.2", "50,30,20"])
def test_histogram_of_fractions(saved, heights):
    rows = "".join(f"{count},{height}\n" for count, height in enumerate(heights.split(",")))
    [gene] = cn.read(saved("mRNA,frequency\n" + rows), cells=40)
    assert gene.counts.cells.tolist() == [20, 12, 8]


def test_a_gap_in_a_histogram_is_not_zero(saved):
    data = cn.read(saved("count,a,b\n0,5,5\n1,,4\n2,3,\n"), layout="histogram")
    assert [(o.cells, bool(o.problem)) for o in data] == [(None, True), (9, False)]


def test_groups_and_replicates():
    table = pd.DataFrame({"drug": [*"xxxxyy"], "dose": 1.0, "dish": [1, 1, 2, 2, 1, 1]})
    data = cn.read(table.assign(Rest=[1, 2, 3, 4, 5, 7]), group="drug,dose", replicate="dish")
    assert data.conditions == {"x:1/1": "x:1", "x:1/2": "x:1", "y:1/1": "y:1"}
    assert [o.statistics["mrna_mean"] for o in data] == [1.5, 3.5, 6]
    assert [o.group for o in data.subset(data.keys[1:])] == ["x:1/2", "y:1/1"]
    assert cn.read(data.summaries()).keys == data.keys


def test_two_files_share_their_gene(saved):
    data = cn.read([saved("mrna\n1\n2\n", f"MYC_{name}.csv") for name in ("mock", "dex")])
    assert data.keys == [("MYC", "MYC_mock"), ("MYC", "MYC_dex")]


def test_select():
    data = cn.read(pd.DataFrame({"dl": [1, 2], "Dl": [3, 4], "Rest": [5, 6]}))
    assert data.select("rest, Dl").genes == ["Dl", "Rest"]
    assert data.select(["dl"]).checksum == data.checksum
    assert cn.read(data) is data
    for name, message in (("DL", "may be 'dl' or 'Dl'"), ("Rset", "Did you mean 'Rest'")):
        with pytest.raises(cn.InputError, match=message):
            data.select(name)


def test_lifetimes(saved):
    def times(name, **options):
        return [o.statistics.get(name) for o in cn.read(CELLS, **options)]

    assert times("mrna_lifetime", mrna_lifetime="2 h") == [120, 120]
    assert times("mrna_lifetime", mrna_half_life=30, time_unit="s")[0] == approx(0.5 / math.log(2))
    assert times("mrna_lifetime", mrna_lifetime={"nan": 4}) == [None, 4]
    table = saved("Gene;Half-life (h);p\nREST;1,5;0,1\nnan;1;0,2\nnan;2;0,3\n")
    assert times("mrna_lifetime", mrna_half_life=table) == [approx(90 / math.log(2)), None]
    diluted = times("protein_lifetime", protein_half_life=60, doubling_time=30)
    assert diluted[0] == approx(20 / math.log(2))
    with pytest.raises(cn.InputError, match="another kind"):
        times("mrna_lifetime", mrna_lifetime=saved("gene,half_life\nRest,1\n"))


def test_reporters(saved):
    path = saved("cell,area,red,green\n1,9,1.5,2\n2,8,,3\n3,7,4,5\n")
    assert read_reporters(path)[""].tolist() == [[1.5, 2], [4, 5]]
    with pytest.raises(cn.InputError, match="--columns"):
        read_reporters(saved("a,b,c\n1,2,3\n"))


NAMES = st.sampled_from(["NA", "nan", "007", "1e5", "=1+1", "@x", "-", "#1", "a,b", "../x", "a b"])


@given(
    st.dictionaries(NAMES, st.lists(st.integers(0, 100_000), min_size=3, max_size=3), min_size=1)
)
def test_summaries_read_back(tmp_path_factory, counts):
    path = tmp_path_factory.getbasetemp() / "summaries.csv"
    rows = [(gene, value) for gene, values in counts.items() for value in values]
    data = cn.read(pd.DataFrame(rows, columns=["gene", "count"]))
    write_csv(data.summaries(), path)
    for before, after, values in zip(data, cn.read(path), counts.values(), strict=True):
        assert (after.gene, after.cells, after.problem) == (before.gene, 3, before.problem)
        assert after.statistics == approx(before.statistics)
        assert after.statistics["mrna_mean"] == approx(np.mean(values))
