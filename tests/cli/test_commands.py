import html
import subprocess
import sys
import time
from pathlib import Path

import arviz
import numpy as np
import pandas as pd
import pytest

import cellnoise as cn

COMMAND = Path(sys.executable).with_name("cellnoise")
TABLE = """gene,mrna_mean,mrna_fano,protein_mean,protein_variance,mrna_lifetime
dnaK,0.64,2.46,2436,833000,4.7
=1+1,3,1.5,,,
broken,-1,2,,,
"""


def cellnoise(*arguments):
    return subprocess.run([COMMAND, *map(str, arguments)], capture_output=True, text=True)


@pytest.fixture
def table(tmp_path):
    (tmp_path / "genes.csv").write_text(TABLE)
    return tmp_path / "genes.csv"


def test_the_version_is_the_one_that_results_record(table):
    recorded = cn.fit(table, genes="broken").provenance["package_version"]
    assert cellnoise("--version").stdout == f"cellnoise {recorded}\n"


@pytest.mark.parametrize(("module", "extra"), [("distributed", "dask"), ("anndata", "anndata")])
def test_a_missing_extra_names_the_command_that_adds_it(
    module, extra, table, tmp_path, monkeypatch
):
    monkeypatch.setitem(sys.modules, module, None)
    (matrix := tmp_path / "cells.h5ad").touch()
    with pytest.raises(cn.InputError, match=rf"-m pip install 'cellnoise\[{extra}\]'$"):
        cn.fit(matrix if extra == "anndata" else table, scheduler="tcp://127.0.0.1:1")


def test_output_is_utf_8_whatever_the_locale(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    (path := tmp_path / "genes.csv").write_text("gene,mrna_mean\nβ-actin,3\n", encoding="utf-8")
    assert "\nβ-actin," in cellnoise("inspect", path).stdout


def test_every_function_finds_genes_in_any_case(table, tmp_path):
    result = cn.fit({"a": table, "b": table}, genes="DNAK", ess=50, rng=0)
    assert list(result) == ["dnaK"]
    assert set(cn.compare(result, genes="dnak")["gene"]) == {"dnaK"}
    assert len(cn.posterior_means(result, genes="Dnak")) == 2
    assert "dnaK" in cn.write_report(result, tmp_path, genes="DNAk").read_text()


def test_fit_writes_what_python_returns(table, tmp_path):
    done = cellnoise("fit", table, "-o", out := tmp_path / "out", "--seed", 3, "--jobs", 2)
    assert done.returncode == 0, done.stderr
    assert str(out / "report.html") in done.stdout
    said = [line for line in done.stdout.splitlines() if line.startswith("For ")]
    assert [line.split()[1] for line in said] == ["dnaK", "=1+1"]
    assert all(line in html.unescape((out / "report.html").read_text()) for line in said)
    genes, summary = pd.read_csv(out / "genes.csv"), pd.read_csv(out / "summary.csv")
    assert list(genes.gene) == ["dnaK", "'=1+1", "broken"]
    assert list(genes.status) == ["ok", "ok", "no-data"]
    assert list(summary.columns[:7]) == ["gene", "quantity", "mean", "sd", "q05", "q50", "q95"]
    alone = cn.fit(table, genes=["dnaK"], rng=3, jobs=1).summary
    np.testing.assert_allclose(summary.query("gene == 'dnaK'")["mean"], alone["mean"], rtol=1e-5)

    tree = cn.load(out)["dnaK"]
    data = arviz.from_datatree(tree) if arviz.__version__ < "1" else tree
    theirs = arviz.summary(data, kind="stats", round_to="none").loc["d_1", "mean"]
    assert theirs == pytest.approx(1 / 4.7, rel=0.05)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--genes", "dnak2"), "Did you mean 'dnaK'"),
        (("--method", "moment"), "Did you mean 'moments'"),
        (("--preset", "paper", "--method", "moments"), "steady state"),
        (("--priors", "absent.toml"), "Cannot read the priors"),
        (("--ess", 0), "ess must be between"),
        (("--seed", -1), "seed"),
    ],
)
def test_unusable_options_end_with_status_2_and_write_nothing(table, tmp_path, options, message):
    done = cellnoise("fit", table, "-o", tmp_path / "out", *options)
    assert done.returncode == 2
    assert message in done.stderr
    assert "Traceback" not in done.stderr
    assert not (tmp_path / "out").exists()


def test_a_report_shows_a_measured_size(tmp_path):
    rng = np.random.default_rng(0)
    area = rng.lognormal(0, 0.4, 200)
    cells = pd.DataFrame({"Per2": rng.poisson(5 * area), "area": area})
    result = cn.fit(cells, size_column="area", ess=50, rng=0)
    assert "cell size" in cn.write_report(result, tmp_path / "report.html").read_text()


def test_an_unknown_keyword_gets_near_matches(table):
    with pytest.raises(cn.InputError, match="Did you mean 'alleles'"):
        cn.fit(table, allele=2)


def test_help_imports_no_numerical_library():
    code = "import sys, cellnoise.cli.main; print({'numpy', 'pandas', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_the_demos_intervals_hold_the_truth():
    result, table = cn.demo()
    assert list(result.genes.status) == ["ok"] * 4
    known = table.dropna(subset="truth")
    assert len(known) == 12
    assert ((known.q05 <= known.truth) & (known.truth <= known.q95)).sum() >= 11


def test_a_killed_fit_resumes_with_the_numbers_of_an_unbroken_one(tmp_path):
    means = np.random.default_rng(0).lognormal(1, 1, 40)
    pd.DataFrame({"gene": [f"g{i}" for i in range(40)], "mrna_mean": means, "mrna_fano": 3}).to_csv(
        table := tmp_path / "genes.csv", index=False
    )
    fit = ["fit", table, "--seed", "1", "--no-report", "--ess", "2000", "-o"]
    with subprocess.Popen([COMMAND, *fit, tmp_path / "broken", "--jobs", "1"]) as run:
        while run.poll() is None and not list(tmp_path.glob("broken/posteriors/*.nc")):
            time.sleep(0.02)
        run.kill()
    assert cn.load(tmp_path / "broken").pending
    for folder in "broken", "whole":
        assert cellnoise(*fit, tmp_path / folder).returncode == 0
    broken, whole = (tmp_path / folder / "summary.csv" for folder in ("broken", "whole"))
    assert broken.read_text() == whole.read_text()
