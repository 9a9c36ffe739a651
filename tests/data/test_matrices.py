"""Whole matrices: storage, depth, layers and memory."""

import tracemalloc

import h5py
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import sparse
from scipy.io import mmwrite

import cellnoise as cn
from cellnoise.data import blocks

anndata = pytest.importorskip("anndata")
pytestmark = pytest.mark.filterwarnings("ignore:Variable names are not unique")


def sequenced(cells=60, genes=220, depth=1.0, seed=0):
    rng = np.random.default_rng(seed)
    return rng.poisson(depth * np.outer(rng.lognormal(0, 0.4, cells), rng.lognormal(0, 1, genes)))


def by_cell(counts):
    """Each cell's size and count, sorted."""
    return counts.sizes.repeat(counts.cells), counts.values.repeat(counts.cells)


@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_matrix, sparse.csc_array])
def test_histograms_match_the_cells(storage, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK", 700)
    counts, kind = sequenced(), np.array(["b", "a", "a"] * 20)
    counts[4] = 0
    adata = anndata.AnnData(storage(counts.astype(np.float32)))
    adata.obs["kind"] = pd.Categorical(kind)
    data = cn.read(adata, group="kind")
    assert "Left out 1 of the cells" in data.notes[-1]
    assert [(o.gene, o.group) for o in data] == data.keys
    totals = counts.sum(axis=1)
    depth = totals / totals[totals > 0].mean()
    for gene in [*data, *data.select("7,150")]:
        own = (kind == gene.group) & (totals > 0)
        values = counts[own, int(gene.gene)]
        sizes, found = by_cell(gene.counts)
        assert gene.whole_matrix and gene.statistics["mrna_mean"] == approx(values.mean())
        order, expected = np.lexsort((sizes, found)), np.lexsort((depth[own], values))
        assert found[order].tolist() == values[expected].tolist()
        np.testing.assert_allclose(sizes[order], depth[own][expected], rtol=0.01)


def test_checksum_follows_content_not_storage():
    counts = sequenced()
    frame = pd.DataFrame(counts, columns=[str(gene) for gene in range(220)])
    matrices = (counts, sparse.csr_array(counts.astype("f4")), sparse.csc_matrix(counts))
    sources = [frame, frame.T.rename_axis("gene"), *map(anndata.AnnData, matrices)]
    [checksum] = {cn.read(source).checksum for source in sources}
    assert cn.read(frame, depth=False).checksum != checksum
    frame.iloc[[0, 1]] = frame.iloc[[1, 0]].to_numpy()
    assert cn.read(frame).checksum != checksum


def test_a_deeper_sample_has_larger_sizes():
    counts = sequenced()
    data = cn.read({"a": anndata.AnnData(counts), "b": anndata.AnnData(3 * counts)})
    assert [by_cell(o.counts)[0].mean() for o in data.select("0")] == approx([0.5, 1.5], rel=2e-3)


def test_missing_entries_do_not_bias_depth():
    counts = np.tile(np.arange(1.0, 201), (8, 1))
    counts[:4, 100:] = np.nan
    [gene] = cn.read(anndata.AnnData(counts)).select("0")
    assert gene.counts.sizes == approx([1])


def test_long_table_without_zeros():
    counts = sequenced(depth=3)
    cells, genes = np.nonzero(counts)
    table = pd.DataFrame({"cell": cells, "gene": genes, "count": counts[cells, genes]})
    data = cn.read(table)
    assert data.whole_matrix and "counts as zero" in data.notes[0]
    assert {int(o.gene): o.statistics["mrna_mean"] for o in data} == approx(
        dict(enumerate(counts.mean(axis=0)))
    )


@pytest.mark.parametrize("on_disk", [False, True])
def test_normalised_data_are_refused(tmp_path, on_disk):
    counts = sparse.csr_matrix(sequenced(10, 3, depth=5))
    source = anndata.AnnData(counts, var=pd.DataFrame(index=["a", "a", "a-1"]))
    source.raw = source.copy()
    source.layers["umi"], source.X = counts, counts.log1p()
    if on_disk:
        source.write_h5ad(source := tmp_path / "a.h5ad")
    with pytest.raises(cn.InputError, match=r"log-transformed.*--layer umi or --layer raw"):
        cn.read(source)
    with pytest.raises(cn.InputError, match="Did you mean 'umi'"):
        cn.read(source, layer="umis")
    for layer in ("umi", "raw"):
        table = cn.read(source, layer=layer).summaries()
        assert table.gene.tolist() == ["a", "a-2", "a-1"]
        np.testing.assert_allclose(table.mrna_mean, counts.toarray().mean(axis=0))


FEATURES = {
    "id": ["E1", "E2", "E3"],
    "name": ["NA", "Actb", "CD3"],
    "feature_type": ["Gene Expression", "Gene Expression", "Antibody Capture"],
}
RANGER = sparse.csc_matrix(np.array([[1, 0, 5, 2], [3, 1, 0, 0], [90, 80, 70, 60]], np.int32))


def test_cell_ranger_folders_keep_only_genes(tmp_path):
    folders = [tmp_path / sample / "outs" for sample in ("mock", "treated")]
    for folder in folders:
        folder.mkdir(parents=True)
        mmwrite(folder / "matrix.mtx", RANGER)
        pd.DataFrame(FEATURES).to_csv(folder / "features.tsv", sep="\t", header=False, index=False)
    data = cn.read(folders)
    assert (data.genes, data.groups) == (["NA", "Actb"], ["mock", "treated"])
    assert data.summaries().mrna_mean.tolist() == [2, 1, 2, 1]


def test_cell_ranger_h5(tmp_path):
    pytest.importorskip("scanpy")
    with h5py.File(tmp_path / "a.h5", "w") as file:
        for name in ("data", "indices", "indptr", "shape"):
            file[f"matrix/{name}"] = getattr(RANGER, name)
        file["matrix/barcodes"] = np.array(list("ACGT"), "S")
        for name, values in FEATURES.items():
            file[f"matrix/features/{name}"] = np.array(values, "S")
    table = cn.read(tmp_path / "a.h5").summaries()
    assert (table.gene.tolist(), table.mrna_mean.tolist()) == (["NA", "Actb"], [2, 1])


def test_sparse_data_stay_sparse():
    rng = np.random.default_rng(0)
    cells, genes = 100_000, 5_000
    places = np.arange(cells).repeat(3), rng.integers(genes, size=3 * cells)
    adata = anndata.AnnData(sparse.csr_array((np.ones(3 * cells, "f4"), places), (cells, genes)))
    tracemalloc.start()
    total = sum(int(o.counts.values @ o.counts.cells) for o in cn.read(adata))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert total == 3 * cells
    assert peak < cells * genes / 5


@given(st.integers(0, 999), st.integers(0, 20), st.integers(0, 20), st.sampled_from(["csr", "csc"]))
def test_a_block_is_a_slice(seed, start, width, storage):
    dense = np.random.default_rng(seed).poisson(seed / 500, (7, 40))
    matrix = sparse.csr_array(dense + (dense == 0) * (seed % 2) * 99).asformat(storage)
    matrix.data[matrix.data == 99] = 0
    if matrix.nnz:
        rows, columns, values = blocks.nonzeros(matrix, start, start + width)
        rebuilt = np.zeros((7, width))
        rebuilt[rows, columns - start] = values
        assert values.all() and (rebuilt == dense[:, start : start + width]).all()
