import json
import shutil

import h5py
import pandas as pd
import pytest
from runs.stand_ins import Genes, assert_right_numbers, named, numbered, quick

from cellnoise.analysis.gene_fit import GeneFit
from cellnoise.errors import InputError
from cellnoise.inference.settings import Settings
from cellnoise.runs.result import load
from cellnoise.runs.run import run

SETTINGS = Settings()


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


def never(observation, settings, seed):
    raise AssertionError("a finished gene was fitted again")


@pytest.fixture
def out(tmp_path):
    run(named("a", "b"), SETTINGS, out=tmp_path / "out", seed=1, work=quick)
    return tmp_path / "out"


def test_the_tables_have_the_fixed_columns_then_the_group_then_the_rest(tmp_path):
    genes = Genes([("b", "hot"), ("b", "cold"), ("a", "hot")], conditions={"hot": "hot"})
    result = run(genes, SETTINGS, out=tmp_path, seed=1, work=quick)
    summary, statuses = pd.read_csv(tmp_path / "summary.csv"), pd.read_csv(tmp_path / "genes.csv")
    assert " ".join(summary) == "gene quantity mean sd q05 q50 q95 group unit"
    assert " ".join(statuses) == (
        "gene status reason ess tolerance simulations seconds group method seed"
    )
    assert list(zip(statuses["gene"], statuses["group"], strict=True)) == genes.keys
    assert statuses["seed"].tolist() == result.genes["seed"].tolist()
    pd.testing.assert_frame_equal(summary, result.summary, rtol=1e-9, check_dtype=False)
    assert result.summary["q50"][2:4].tolist() == [
        *result.fit("b", "cold").tables["summary"]["q50"]
    ]
    assert load(tmp_path).provenance == {
        "format_version": 1,
        "package_version": result.provenance["package_version"],
        "settings": SETTINGS.describe(),
        "seed": 1,
        "input": "synthetic.csv",
        "checksum": "abc123",
        "notes": ["Synthetic values."],
        "conditions": {"hot": "hot"},
        "time_unit": "minutes",
    }


@pytest.mark.parametrize("count", [0, 2])
def test_a_run_with_no_estimates_still_has_its_tables(tmp_path, count):
    def no_data(observation, settings, seed):
        return GeneFit(observation.gene, "", {"status": "no-data", "reason": "All zero."})

    result = run(numbered(count), SETTINGS, out=tmp_path, work=no_data)
    assert (tmp_path / "summary.csv").read_text() == "gene,quantity,mean,sd,q05,q50,q95\n"
    assert result.genes["status"].tolist() == ["no-data"] * count


def test_awkward_gene_names_are_safe(tmp_path):
    names = ["../x", "a/b", "CON", "=1+1", "dnak", "dnaK", "NA", 'β\0,\n"', "x" * 5000]
    result = run(named(*names), SETTINGS, out=tmp_path / "out", work=quick)
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert [result[name].attrs["gene"] for name in names] == names
    assert_right_numbers(result, named(*names).keys)
    assert "\n'=1+1," in (tmp_path / "out" / "genes.csv").read_text()


def test_an_unseeded_run_records_its_seed_and_resumes_with_it(tmp_path):
    first = run(named("a"), SETTINGS, out=tmp_path, work=quick)
    second = run(named("a", "b"), SETTINGS, out=tmp_path, work=quick)
    assert first.provenance["seed"] == second.provenance["seed"]
    assert first.provenance["seed"] != run(named("a"), SETTINGS, work=quick).provenance["seed"]
    assert_right_numbers(second, named("a", "b").keys)


def test_a_finished_run_is_not_repeated_and_keeps_its_report(out):
    (out / "report.html").write_text("kept")
    before, seen = contents(out), []
    run(named("b"), SETTINGS, out=out, seed=1, work=never, progress=lambda *at: seen.append(at))
    assert (contents(out), seen) == (before, [(1, 1)])


def test_other_genes_extend_a_folder(out):
    assert list(run(named("c"), SETTINGS, out=out, work=quick)) == ["a", "b", "c"]
    result = run(named("d", "c", "a", "b"), SETTINGS, out=out, work=quick)
    assert pd.read_csv(out / "genes.csv")["gene"].tolist() == ["d", "c", "a", "b"]
    assert result.summary["gene"].tolist() == [*"ddccaabb"]
    assert_right_numbers(result, result.keys)


@pytest.mark.parametrize(
    ("genes", "settings", "seed", "message"),
    [
        (named("a", checksum="def"), SETTINGS, 1, "the data differ"),
        (named("a"), Settings(alleles=2), None, "alleles is 1 there and 2 here"),
        (named("a"), SETTINGS, 2, "the seed is 1 there and 2 here"),
    ],
)
def test_another_runs_folder_is_refused_with_what_differs(out, genes, settings, seed, message):
    before = contents(out)
    with pytest.raises(InputError, match=message):
        run(genes, settings, out=out, seed=seed, work=quick)
    assert contents(out) == before


@pytest.mark.parametrize("name", ["thesis.docx", "summary.csv", "run.json"])
def test_a_folder_of_other_things_is_left_alone(tmp_path, name):
    (tmp_path / name).write_text("{}")
    for use in lambda: run(named("a"), SETTINGS, out=tmp_path, work=quick), lambda: load(tmp_path):
        with pytest.raises(InputError, match="not a cellnoise"):
            use()
    with pytest.raises(InputError, match="Cannot use"):
        run(named("a"), SETTINGS, out=tmp_path / name, work=quick)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "{}")]


def test_a_newer_format_gets_a_clear_message(out):
    with h5py.File(next(out.glob("posteriors/*.nc")), "r+") as batch:
        batch.attrs["format_version"] = 2
    with pytest.raises(InputError, match=r"\.nc is in result format 2.*upgrade"):
        load(out)
    (out / "run.json").write_text(json.dumps({"format_version": 3}))
    with pytest.raises(InputError, match=r"format 3.*upgrade"):
        run(named("a"), SETTINGS, out=out, work=quick)


def test_a_damaged_batch_is_named_and_its_genes_can_be_fitted_again(out):
    batch = next(out.glob("posteriors/*.nc"))
    batch.write_bytes(batch.read_bytes()[:2000])
    with pytest.raises(InputError, match=f"{batch.name} cannot be read"):
        load(out)
    batch.unlink()
    assert_right_numbers(run(named("a", "b"), SETTINGS, out=out, work=quick), named("a", "b").keys)


def test_a_batch_copied_from_another_run_is_noticed(out, tmp_path):
    run(named("c"), SETTINGS, out=tmp_path / "other", seed=2, work=quick)
    shutil.copy(next(tmp_path.glob("other/posteriors/*")), out / "posteriors" / "batch-9.nc")
    with pytest.raises(InputError, match=r"batch-9\.nc holds another run's"):
        load(out)


def test_a_result_in_memory_saves_as_the_same_folder(out, tmp_path):
    result = run(named("a", "b"), SETTINGS, seed=1, work=quick)
    assert result.folder is None
    for _ in range(2):
        result.save(tmp_path / "saved")
    assert result.folder == tmp_path / "saved"
    assert len(list(result.folder.glob("posteriors/*"))) == 1
    for name in "summary.csv", "genes.csv", "run.json":
        assert (result.folder / name).read_text() == (out / name).read_text()
    with pytest.raises(InputError, match="the seed is 1 there and 2 here"):
        run(named("a"), SETTINGS, seed=2, work=quick).save(out)
