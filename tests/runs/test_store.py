import json
from pathlib import Path

import hypothesis.extra.numpy as npst
import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from runs.stand_ins import assert_same_fit, named

from cellnoise.analysis.gene_fit import GeneFit
from cellnoise.inference.settings import Settings
from cellnoise.runs import result as result_module
from cellnoise.runs.batch import Packer
from cellnoise.runs.provenance import describe_run
from cellnoise.runs.result import Result, load

FORMAT_1 = Path(__file__).with_name("format-1")
DIMENSIONS = {"gene", "table-gene", "table-row"}

names = st.sampled_from(["gene", "record", "k_on", "K_ON", "a/b", "column-0", ""]) | st.text()
dtypes = st.sampled_from(["f2", "f4", "f8", "i1", "i4", "i8", "u8", "?", "U1", "U6", "O"])
rows = st.dictionaries(
    names, st.text() | st.floats() | st.integers(-(2**63), 2**63) | st.booleans()
)


@st.composite
def fits(draw):
    """Genes that take their tables from a few shared layouts, with any number of rows."""
    layouts = st.tuples(names, st.dictionaries(names, dtypes, max_size=3))
    shared = draw(st.lists(layouts, min_size=1, max_size=3))

    def table(columns):
        length = draw(st.integers(0, 4))
        return {
            name: draw(npst.arrays(dtype, length, elements=st.text() if dtype == "O" else None))
            for name, dtype in columns.items()
        }

    def tables():
        return {name: table(columns) for name, columns in shared if draw(st.booleans())}

    keys = draw(st.lists(st.tuples(names, names), unique=True, min_size=1, max_size=5))
    return [GeneFit(*key, draw(rows), tables()) for key in keys]


def in_memory(fits, arrivals):
    """A result whose genes finished in these batches, given as lists of indices."""
    batches = []
    for indices in arrivals:
        packer = Packer()
        for index in indices:
            packer.add_fit(fits[index], 2**62 + index)
        batches.append(packer.pack())
    provenance = describe_run(named(), Settings(), 7)
    return Result(provenance, [(fit.gene, fit.group) for fit in fits], batches)


@given(fits(), st.data())
def test_any_fits_come_back_whole_and_in_order(tmp_path_factory, fits, data):
    order, cut = data.draw(st.permutations(range(len(fits)))), data.draw(st.integers(0, len(fits)))
    result, folder = in_memory(fits, [order[:cut], order[cut:]]), tmp_path_factory.mktemp("store")
    result.save(folder)
    for each in result, load(folder):
        for found, fit in zip(each.fits(), fits, strict=True):
            assert_same_fit(found, fit)
        assert_same_fit(each.fit(fits[-1].gene, fits[-1].group), fits[-1])


def known_fits():
    """What the folder `format-1` holds. Neither may change: they stand for users' old results."""
    summary = {
        "quantity": np.array(["k_on", "burst_size"]),
        "mean": np.array([0.5, 8.0]),
        "sd": np.array([0.125, 2.0]),
        "q05": np.array([0.25, 5.0]),
        "q50": np.array([0.5, 7.5]),
        "q95": np.array([0.75, 12.0]),
        "unit": np.array(["1/min", "molecules"]),
        "determined": np.array([True, False]),
    }

    def tables(draws):
        return {
            "summary": summary,
            "posterior": {"k_on": np.arange(draws, dtype="f4"), "P(a/b)": np.ones(draws, "i8")},
        }

    return [
        GeneFit("a/b", "hot", {"status": "ok", "reason": "", "ess": 512.5}, tables(3)),
        GeneFit("a/b", "cold", {"status": "budget", "reason": "β", "simulations": 9}, tables(2)),
        GeneFit("=1+1", "hot", {"status": "no-data", "reason": "All zero."}),
    ]


def test_a_result_of_format_1_still_opens_whole():
    result = load(FORMAT_1)
    for found, fit in zip(result.fits(), known_fits(), strict=True):
        assert_same_fit(found, fit)
    assert result.pending == [("unfinished", "hot")]
    assert result.summary["q95"].tolist() == [0.75, 12, 0.75, 12]
    assert result.genes["seed"].tolist() == [2**62, 2**62 + 1, 2**62 + 2]
    assert (result.provenance["seed"], result.provenance["settings"]["alleles"]) == (7, 1)
    assert result["a/b", "cold"].posterior["k_on"].values.tolist() == [[0, 1]]


@pytest.mark.parametrize("engine", ["h5netcdf", "netcdf4"])
def test_a_batch_is_netcdf_that_reads_without_cellnoise(tmp_path, engine):
    in_memory(known_fits(), [[0, 1, 2]]).save(tmp_path)
    with xr.open_datatree(next(tmp_path.glob("posteriors/*.nc")), engine=engine) as batch:
        assert json.loads(batch.attrs["provenance"])["time_unit"] == "minutes"
        assert json.loads(batch["record"].values[1])["group"] == "cold"
        assert batch["posterior-1/row-count"].values.tolist() == [3, 2]
        assert batch["posterior-1/k_on"].values.tolist() == [0, 1, 2, 0, 1]


@given(fits())
def test_any_batch_has_the_same_named_dimensions_for_both_netcdf_libraries(tmp_path_factory, fits):
    in_memory(fits, [range(len(fits))]).save(folder := tmp_path_factory.mktemp("netcdf"))
    (path,) = folder.glob("posteriors/*.nc")
    ours, theirs = (xr.load_datatree(path, engine=engine) for engine in ("h5netcdf", "netcdf4"))
    assert ours.equals(theirs)
    assert {name for node in theirs.subtree for name in node.dims} <= DIMENSIONS


def test_interleaved_and_repeated_batches_give_each_gene_once(monkeypatch):
    monkeypatch.setattr(result_module, "GENES_AT_ONCE", 4)
    tables = [{"summary": {"mean": np.full(1 + i % 2, i, f"f{4 + i % 2 * 4}")}} for i in range(9)]
    fits = [GeneFit(str(i), "", {}, own) for i, own in enumerate(tables)]
    result = in_memory(fits, [[8, 1, 4], [0, 7, 3, 4], [2, 6, 5]])
    for found, fit in zip(result.fits(), fits, strict=True):
        assert_same_fit(found, fit)
    assert result.summary["mean"].tolist() == [0, 1, 1, 2, 3, 3, 4, 5, 5, 6, 7, 7, 8]
    assert "".join(result.summary["gene"]) == "0112334556778"


def test_a_column_that_cannot_be_stored_is_refused_by_name():
    packer = Packer()
    with pytest.raises(TypeError, match="'z' of 'b' holds complex128"):
        packer.add_fit(
            GeneFit("g", "", {}, {"a": {"x": np.ones(1)}, "b": {"z": np.array([1j])}}), 0
        )
    assert (packer.pack().records, packer.pack().stacks) == ([], {})
