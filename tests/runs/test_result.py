import json

import anndata
import arviz
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from runs.stand_ins import Genes, named, quick

from cellnoise.data.reading import read
from cellnoise.errors import InputError
from cellnoise.inference.settings import Settings
from cellnoise.runs.run import run
from cellnoise.runs.seeds import gene_seed


@pytest.fixture(scope="module")
def plain():
    return run(named("dnaK", "dnaK-1", "pgk"), Settings(), seed=3, work=quick)


@pytest.fixture(scope="module")
def grouped():
    genes = Genes([("dnaK", "hot"), ("dnaK", "a/b"), ("pgk", "hot")])
    return run(genes, Settings(), seed=3, work=quick)


def cells(*var_names):
    counts = np.random.default_rng(0).poisson(3, (30, len(var_names)))
    return anndata.AnnData(counts, var=pd.DataFrame({"mine": 1}, index=list(var_names)))


def test_a_gene_is_a_datatree_with_units_and_provenance(plain, tmp_path):
    tree, fit = plain["pgk"], plain.fit("pgk")
    assert set(tree.children) == {"posterior", "particles", "observed_data", "summary"}
    assert tree.posterior["k_on"].dims == ("chain", "draw")
    np.testing.assert_array_equal(tree.posterior["k_on"][0], fit.tables["posterior"]["k_on"])
    assert tree.posterior["k_on"].units == tree.particles["k_on"].units == "1/min"
    observed = tree.observed_data["value"].sel(statistic="mrna_mean")
    assert observed == fit.tables["observed_data"]["value"][0]
    assert (tree.attrs["seed"], tree.attrs["gene_seed"]) == (3, gene_seed(3, "pgk", ""))
    assert (tree.attrs["status"], tree.attrs["checksum"]) == ("ok", "abc123")
    assert json.loads(tree.attrs["settings"]) == Settings().describe()
    tree.to_netcdf(tmp_path / "pgk.nc", engine="h5netcdf")
    with xr.open_datatree(tmp_path / "pgk.nc", engine="h5netcdf") as saved:
        xr.testing.assert_equal(saved, tree)


def test_arviz_reads_it(plain):
    tree = plain["pgk"]
    data = arviz.from_datatree(tree) if arviz.__version__.startswith("0.") else tree
    means = arviz.summary(data, kind="stats", round_to="none")["mean"]
    expected = plain.summary.query("gene == 'pgk'").set_index("quantity")["mean"]
    np.testing.assert_allclose(means[expected.index], expected, rtol=1e-5)


def test_a_group_is_needed_only_to_tell_fits_apart(grouped):
    assert grouped["dnaK", "a/b"].attrs["group"] == "a/b"
    assert grouped["pgk"].attrs["group"] == "hot"
    assert repr(grouped) == "<cellnoise result of synthetic.csv: 3 ok>"
    for name, message in [
        ("dnaK", r"2 groups.*result\['dnaK', 'hot'\]"),
        ("dnak", "Did you mean 'dnaK'"),
        (("dnaK", "hott"), "Did you mean 'hot'"),
    ]:
        with pytest.raises(InputError, match=message):
            grouped[name]


@pytest.mark.filterwarnings("ignore:Variable names are not unique")
def test_annotate_aligns_estimates_with_var_even_for_duplicate_names(plain):
    adata = cells("pgk", "dnaK", "other", "dnaK")
    result = run(read(adata).select("pgk,dnaK,dnaK-1"), Settings(), seed=3, work=quick)
    result.annotate(adata)
    k_on = plain.summary.query("quantity == 'k_on'").set_index("gene")
    for ending, column in ("", "q50"), ("_q05", "q05"), ("_q95", "q95"):
        expected = k_on[column].reindex(["pgk", "dnaK", "other", "dnaK-1"])
        np.testing.assert_array_equal(adata.var[f"cellnoise_k_on{ending}"], expected)
    assert (adata.var["cellnoise_status"] == "ok").tolist() == [True, True, False, True]
    assert adata.var_names.tolist() == ["pgk", "dnaK", "other", "dnaK"]
    assert adata.uns["cellnoise"]["seed"] == 3


def test_annotate_replaces_earlier_results_and_can_be_saved(plain, grouped, tmp_path):
    adata = cells("pgk", "dnaK")
    plain.annotate(adata)
    grouped.annotate(adata)
    adata.write_h5ad(tmp_path / "cells.h5ad")
    var = anndata.read_h5ad(tmp_path / "cells.h5ad").var
    assert "mine" in var
    assert "cellnoise_k_on" not in var
    expected = [np.nan, grouped.fit("dnaK", "a/b").tables["summary"]["q95"][0]]
    np.testing.assert_array_equal(var["cellnoise_k_on_q95_a_b"], expected)
    with pytest.raises(InputError, match="None of this result's genes"):
        plain.annotate(cells("Actb"))
