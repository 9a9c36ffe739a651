import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pandas as pd
import pytest
from runs.stand_ins import Genes, assert_right_numbers, named, numbered, quick, unruly, wait_until

from cellnoise.analysis.gene_fit import GeneFit
from cellnoise.errors import InputError
from cellnoise.inference.settings import Settings
from cellnoise.runs import dispatch, folder
from cellnoise.runs.result import load
from cellnoise.runs.run import run
from cellnoise.runs.seeds import gene_seed

SETTINGS = Settings()


def test_a_genes_seed_is_fixed_for_good():
    # printf '[0, "dnaK", ""]' | sha256sum
    assert gene_seed(0, "dnaK", "") == 0xA1737301EE0A6F71 >> 1
    pairs = [("a", ""), ("A", ""), ("a", "b"), ("ab", ""), ("", "ab")]
    assert len({gene_seed(seed, *pair) for seed in (0, 1) for pair in pairs}) == 10


@pytest.mark.parametrize("jobs", [1, 2, None])
def test_any_number_of_jobs_gives_each_gene_its_own_numbers(jobs):
    genes, seen = numbered(700), []
    result = run(
        genes, SETTINGS, seed=5, jobs=jobs, work=quick, progress=lambda *at: seen.append(at)
    )
    assert [(fit.gene, fit.group) for fit in result.fits()] == result.keys == genes.keys
    assert_right_numbers(result, genes.keys)
    assert (seen[0], seen[-1], sorted(seen)) == ((0, 700), (700, 700), seen)


def test_the_other_genes_do_not_matter():
    together = run(numbered(9), SETTINGS, seed=5, work=quick).summary
    alone = run(named("g7"), SETTINGS, seed=5, work=quick).summary
    pd.testing.assert_frame_equal(alone, together.query("gene == 'g7'").reset_index(drop=True))
    assert not alone.equals(run(named("g7"), SETTINGS, seed=6, work=quick).summary)


@pytest.mark.parametrize(
    "pool",
    [ThreadPoolExecutor, lambda: ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))],
    ids=["threads", "processes"],
)
def test_a_users_executor_gives_the_same_numbers_and_outlives_a_crash(pool):
    with pool() as executor:
        genes = named("a", "dies", "b")
        result = run(genes, SETTINGS, seed=5, executor=executor, work=unruly)
        assert executor.submit(abs, -1).result() == 1
    assert result.genes["status"].tolist() == ["ok", "crashed", "ok"]
    assert_right_numbers(result, named("a", "b").keys)


def test_bad_genes_get_a_status_and_the_rest_are_untouched(tmp_path, monkeypatch):
    monkeypatch.setattr(dispatch, "GRACE_SECONDS", 2.0)
    monkeypatch.setattr(dispatch, "SHARED_SECONDS", 1.0)
    bad = {
        "raises": ("error", "ZeroDivisionError: no cells"),
        "exits": ("error", "SystemExit: 3"),
        "ragged": ("error", "not vectors of one length"),
        "hangs": ("timeout", "past its time budget"),
        "dies": ("crashed", "signal 9"),
    }
    good = [*(f"g{number}" for number in range(400)), "prints", f"dies once:{tmp_path / 'died'}"]
    genes = named(*good[:100], *bad, *good[100:])
    result = run(genes, Settings(max_seconds=0.1), out=tmp_path / "out", jobs=2, work=unruly)
    assert result.keys == genes.keys
    for gene, (status, reason) in bad.items():
        assert result.fit(gene).row["status"] == status
        assert reason in result.fit(gene).row["reason"]
    assert_right_numbers(result, named(*good).keys)


def test_a_slow_gene_does_not_keep_its_neighbours_from_being_saved(tmp_path, monkeypatch):
    monkeypatch.setattr(dispatch, "SHARED_SECONDS", 0.5)
    monkeypatch.setattr(folder, "SAVE_SECONDS", 0.1)
    names = [f"g{number}" for number in range(300)]
    names[100] = f"waits:{tmp_path / 'go'}"
    out = tmp_path / "out"
    with ThreadPoolExecutor(1) as background:
        running = background.submit(run, named(*names), SETTINGS, out=out, jobs=2, work=unruly)
        try:
            wait_until(lambda: (out / "posteriors").exists() and len(load(out).keys) == 299)
            assert load(out).pending == [(names[100], "")]
            with pytest.raises(InputError, match="not finished"):
                load(out)[names[100]]
            with pytest.raises(InputError, match="Another run is writing"):
                run(named(*names), SETTINGS, out=out, work=unruly)
        finally:
            (tmp_path / "go").touch()
    assert_right_numbers(running.result(), named(*names).keys)


def test_tasks_are_large_for_cheap_genes_and_single_for_costly_ones():
    def sizes(count, seconds_a_gene):
        backlog, taken = dispatch.Backlog(numbered(count), count), []
        while backlog:
            task = backlog.take(4)
            taken.append(size := len(task.observations))
            backlog.learn(task, size, size * seconds_a_gene)
        return taken

    cheap = sizes(20_000, 1e-4)
    assert (sum(cheap), max(cheap), cheap[-1]) == (20_000, dispatch.TASK_GENES, 1)
    assert len(cheap) < 80
    assert sizes(50, 3.0) == [1] * 50


def test_genes_that_a_task_leaves_undone_are_taken_next():
    backlog = dispatch.Backlog(numbered(100), 100)
    backlog.learn(backlog.take(1), 1, 1e-4)
    backlog.learn(backlog.take(1), 2, 1.5)
    assert [each.gene for each in backlog.take(1).observations] == ["g3"]
    assert len(backlog) == 96


def test_genes_are_read_only_a_few_tasks_ahead():
    read, ahead = [], []

    class Watched(Genes):
        def __iter__(self):
            return (read.append(1) or each for each in super().__iter__())

    def bare(observation, settings, seed):
        return GeneFit(observation.gene, "", {"status": "ok", "reason": ""})

    genes = Watched(numbered(8000).keys)
    run(genes, SETTINGS, jobs=1, work=bare, progress=lambda done, _: ahead.append(len(read) - done))
    assert max(ahead) <= 2 * dispatch.TASK_GENES


def test_workers_use_one_thread():
    def threads(observation, settings, seed):
        import threadpoolctl

        most = max(pool["num_threads"] for pool in threadpoolctl.threadpool_info())
        return GeneFit("a", "", {"threads": most, "pid": os.getpid()})

    row = run(named("a"), SETTINGS, work=threads).fit("a").row
    assert row["threads"] == 1
    assert row["pid"] != os.getpid()


def test_a_worker_that_cannot_load_the_work_stops_the_run_and_blames_no_gene(tmp_path):
    class Unloadable:
        def __reduce__(self):
            return __import__, ("not_installed_here",)

    with pytest.raises(RuntimeError, match="not_installed_here"):
        run(named("a"), SETTINGS, out=tmp_path, work=Unloadable())
    assert load(tmp_path).pending == [("a", "")]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seed": -1}, "seed must be"),
        ({"seed": 1.5}, "seed must be"),
        ({"jobs": 0}, "jobs must be"),
        ({"executor": "dask"}, "executor must be"),
        ({"executor": ThreadPoolExecutor(), "scheduler": "x"}, "not both"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        run(named("a"), SETTINGS, out=tmp_path / "out", work=quick, **options)
    assert not (tmp_path / "out").exists()
