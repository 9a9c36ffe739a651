"""A real Dask cluster of separate processes, on the loopback interface."""

import logging
import socket
from concurrent.futures import ThreadPoolExecutor

import dask
import psutil
import pytest
from distributed import Client, LocalCluster
from runs.stand_ins import assert_right_numbers, named, numbered, quick, unruly, wait_until

from cellnoise.errors import InputError
from cellnoise.inference.settings import Settings
from cellnoise.runs import dispatch
from cellnoise.runs.run import run


def local_cluster(workers):
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        silence_logs=logging.CRITICAL,
    )


@pytest.fixture(scope="module")
def client():
    with local_cluster(2) as cluster, Client(cluster, set_as_default=False) as client:
        yield client


def test_bad_genes_get_a_status_and_cost_the_cluster_no_worker(client, monkeypatch):
    monkeypatch.setattr(dispatch, "GRACE_SECONDS", 2.0)
    workers = set(client.nthreads())
    genes = named("raises", "hangs", "dies", *(f"g{number}" for number in range(300)))
    result = run(genes, Settings(max_seconds=0.1), seed=5, executor=client, work=unruly)
    assert result.genes["status"][:4].tolist() == ["error", "timeout", "crashed", "ok"]
    assert_right_numbers(result, genes.keys[3:])
    assert set(client.nthreads()) == workers


def test_a_worker_killed_in_the_middle_of_a_gene_changes_nothing(client, tmp_path):
    genes = named(f"waits:{tmp_path / 'go'}", *(f"g{number}" for number in range(300)))
    with ThreadPoolExecutor(1) as background:
        running = background.submit(
            run, genes, Settings(), out=tmp_path / "out", executor=client, work=unruly
        )
        try:
            wait_until(lambda: any(tmp_path.glob("go.*")))
            worker = psutil.Process(int(next(tmp_path.glob("go.*")).suffix[1:])).parent()
            assert worker in psutil.Process().children(recursive=True)
            worker.kill()
            wait_until(lambda: len(list(tmp_path.glob("go.*"))) == 2)
        finally:
            (tmp_path / "go").touch()
    assert_right_numbers(running.result(), genes.keys)


def test_a_run_by_address_waits_for_a_cluster_with_no_workers():
    genes = numbered(50)
    with ThreadPoolExecutor(1) as background, local_cluster(0) as cluster:
        address = cluster.scheduler_address
        running = background.submit(run, genes, Settings(), scheduler=address, work=quick)
        wait_until(lambda: cluster.scheduler.tasks or running.done())
        assert not running.done()
        cluster.scale(1)
        assert_right_numbers(running.result(90), genes.keys)


def test_a_cluster_that_closes_stops_the_run_and_blames_no_gene(tmp_path):
    with ThreadPoolExecutor(1) as background:
        with local_cluster(0) as cluster:
            options = {"out": tmp_path, "scheduler": cluster.scheduler_address, "work": quick}
            running = background.submit(run, numbered(5), Settings(), **options)
            wait_until(lambda: len(cluster.scheduler.tasks) == 2)
        with pytest.raises(ConnectionError, match="same command resumes"):
            running.result(90)
    assert_right_numbers(run(numbered(5), Settings(), out=tmp_path, work=quick), numbered(5).keys)


def test_an_address_with_no_scheduler_gets_a_message():
    with socket.socket() as unused, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(InputError, match="Cannot reach a Dask scheduler"):
            run(numbered(1), Settings(), scheduler=address, work=quick)
