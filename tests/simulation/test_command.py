import inspect
import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import cellnoise as cn
from cellnoise.cli.main import app
from verification.simulator import BASE

MRNA_ONLY = {"k_r": 0.2, "k_f": 0.1, "k_1": 5, "d_1": 0.2}


def flags(**options):
    return [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]


def printed(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0
    return pd.read_csv(io.StringIO(result.stdout)) if result.stdout else None


def fresh_process(*arguments, before=""):
    code = f"{before}\nfrom cellnoise.cli.main import main\nmain()"
    return subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True)


def test_every_parameter_and_option_reaches_the_library():
    names = inspect.signature(cn.Parameters).parameters.keys() - {"k_r", "k_f"}
    rates = {name: (1 + place) / 20 for place, name in enumerate(sorted(names))}
    options = {"preset": "paper", "alleles": 3, "reporters": 2}
    found = printed("simulate", *flags(**rates, **options, cells=70_000, seed=3, jobs=2))
    cells = cn.simulate(cn.Parameters(**rates), 70_000, rng=3, **options)
    np.testing.assert_array_equal(found[["mrna", "mrna_2"]], cells.mrna)
    np.testing.assert_array_equal(found[["protein", "protein_2"]], cells.protein)


@pytest.mark.parametrize("reporters", [1, 2])
@pytest.mark.parametrize("rates", [BASE | {"k_2": 1e4}, MRNA_ONLY])
def test_inspect_reads_the_file_back(tmp_path, rates, reporters):
    path = tmp_path / "Rest.csv"
    assert printed("simulate", *flags(**rates, seed=0, reporters=reporters), "-o", path) is None
    (row,) = printed("inspect", path).itertuples()
    cells = cn.simulate(cn.Parameters(**rates), rng=0, reporters=reporters)
    mrna, protein = (counts.reshape(1000, -1)[:, 0] for counts in (cells.mrna, cells.protein))
    assert (row.gene, row.cells) == ("Rest", 1000)
    assert row.mrna_fano == pytest.approx(mrna.var(ddof=1) / mrna.mean())
    assert row.protein_mean == pytest.approx(protein.mean() or np.nan, nan_ok=True)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"k_1": "nan"}, "k_1 must"), ({"seed": -1}, "seed"), ({"out": "."}, "Cannot write")],
)
def test_bad_options_exit_with_2(change, message):
    done = fresh_process("simulate", *flags(**MRNA_ONLY | change))
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_help_loads_no_numerical_library():
    forbid = "import sys; sys.modules.update(numpy=None, numba=None, pandas=None)"
    done = fresh_process("simulate", "--help", before=forbid)
    assert done.returncode == 0, done.stderr
    assert "Transcription" in done.stdout


def test_a_second_run_compiles_nothing():
    cn.simulate(cn.Parameters(**MRNA_ONLY), 1)
    forbid = "import numba.core.compiler as compiler; compiler.compile_extra = None"
    done = fresh_process("simulate", *flags(**MRNA_ONLY, cells=5), before=forbid)
    assert done.returncode == 0, done.stderr
    assert len(done.stdout.split()) == 6
