"""The public data sets give their known answers."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import cellnoise as cn
from cellnoise.data.csv_text import write_csv
from cellnoise.data.reporters import read_reporters


def variance(observation):
    return observation.statistics["mrna_mean"] * observation.statistics["mrna_fano"]


def test_table_s6(shared, tmp_path):
    data = cn.read(shared / "data/taniguchi2010/TableS6.xls")
    table = data.summaries()
    assert len(table) == 1018
    assert table.mrna_mean.notna().sum() == 137
    assert (table.mrna_mean.notna() & table.mrna_lifetime.notna()).sum() == 87
    assert (table.protein_variance < table.protein_mean).sum() == 70
    assert not any(gene.problem for gene in data)

    write_csv(table, tmp_path / "again.csv")
    for source in (data, cn.read(tmp_path / "again.csv")):
        [gene] = source.select("DNAK")
        assert gene.statistics == approx(
            {
                "mrna_mean": 0.64195,
                "mrna_fano": 2.4595,
                "protein_mean": 2435.911,
                "protein_variance": 912.887**2,
                "correlation": -0.04619,
                "mrna_lifetime": 4.707337,
            }
        )
        assert gene.errors["protein_variance"] == approx(2 * 912.887 * 8.114)
        assert (gene.gene, gene.held_out, gene.cells) == ("dnaK", {"correlation"}, None)


def test_singer(shared):
    data = cn.read(shared / "data/singer2014/singer_transcript_counts.csv")
    assert data.genes == ["Rex1", "Rest", "Nanog", "Prdm14"]
    [rest] = data.select("Rest")
    assert rest.cells == 279
    assert (rest.statistics["mrna_mean"], variance(rest)) == approx((74.932, 1203.38), rel=1e-5)


def test_myc_with_its_half_life(shared):
    folder = shared / "data/hct116"
    options = {"mrna_half_life": folder / "HCT116_halflife.csv"}
    [myc] = cn.read(folder / "MYC_MOCK.txt", gene_name="MYC", **options)
    assert (myc.cells, myc.statistics["mrna_mean"]) == approx((6836, 8.739), abs=5e-4)
    assert 1 / myc.statistics["mrna_lifetime"] == approx(0.03243, abs=5e-6)
    with pytest.raises(cn.InputError, match="--gene-name"):
        cn.read(folder / "MYC_MOCK.txt", **options)


def test_phillips(shared):
    path = shared / "data/phillips2021/smFISH_BC.csv"
    assert "'Time', 'AreaNormed', 'Slide'" in cn.read(path).notes[0]
    for gene, known in zip(cn.read(path, size_column="AreaNormed"), (0.46, 0.35), strict=True):
        values, cells, sizes = gene.counts.values, gene.counts.cells, gene.counts.sizes
        assert gene.cells == 3160
        assert np.average(sizes, weights=cells) == approx(1)
        correlation = np.corrcoef(values.repeat(cells), sizes.repeat(cells))[0, 1]
        assert correlation == approx(known, abs=0.005)


def test_jones(shared):
    path = shared / "data/jones2014/jones_brewster_regulated_2014.csv"
    data = cn.read(path, mrna="mRNA_cell", group="experiment")
    assert {o.group: (o.cells, o.statistics["mrna_mean"], variance(o)) for o in data} == {
        "O3_10ngmL": approx((811, 17.318, 109.03), rel=1e-4),
        "Oid_0p5ngmL": approx((512, 17.580, 196.85), rel=1e-4),
    }
    assert "row 1325" in data.notes[0]


@pytest.mark.parametrize("options", [{}, {"group": "strain", "columns": "cfp,yfp"}])
def test_elowitz(shared, options):
    strains = read_reporters(shared / "data/elowitz2002/elowitz_fig3a.csv", **options)
    for strain, cells, intrinsic in (("D22", 284, 0.006620), ("M22", 250, 0.003074)):
        scaled = strains[strain] / strains[strain].mean(axis=0)
        assert scaled.shape == (cells, 2)
        assert np.mean(np.diff(scaled) ** 2) / 2 == approx(intrinsic, abs=1e-6)


def test_larsson(shared):
    path = shared / "data/larsson2019/SS3_c57_UMIs_mESC.csv"
    data, counts = cn.read(path), pd.read_csv(path, index_col=0)
    assert data.whole_matrix and len(data) == 10_927
    table = data.summaries()
    np.testing.assert_array_equal(table.cells, counts.count(axis=1))
    np.testing.assert_allclose(table.mrna_mean, counts.mean(axis=1))
    np.testing.assert_allclose(table.mrna_fano, counts.var(axis=1) / counts.mean(axis=1))


def test_cell_ranger_folder(shared):
    from scipy.io import mmread

    table = cn.read(shared / "data/tenx-v3").summaries()
    counts = mmread(shared / "data/tenx-v3/matrix.mtx.gz", spmatrix=False).toarray()
    assert table.gene[0] == "CH507-9B2.2"
    np.testing.assert_allclose(table.mrna_mean, counts.mean(axis=1))


@pytest.mark.filterwarnings("ignore:Element")
def test_dentate_gyrus(shared):
    anndata = pytest.importorskip("anndata")
    path = shared / "data/dentate-gyrus/dentategyrus_50obs.h5ad"
    counts = anndata.read_h5ad(path).layers["unspliced"].toarray().astype(float)
    table = cn.read(path, layer="unspliced").summaries()
    np.testing.assert_allclose(table.mrna_mean, counts.mean(axis=0))
