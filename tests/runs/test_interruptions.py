"""Real runs, in their own processes, ended in the ways that real runs end."""

import errno
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
import pytest
from runs.stand_ins import assert_right_numbers, named, numbered, quick, unruly, wait_until

from cellnoise.inference.settings import Settings
from cellnoise.runs.result import load
from cellnoise.runs.run import run

# A plain script: its work is defined in __main__, and it has no `if __name__` guard.
SCRIPT = """
import resource, sys
from runs.stand_ins import named, paced
from cellnoise.inference.settings import Settings
from cellnoise.runs import dispatch, folder
from cellnoise.runs.run import run

out, largest_file, *names = sys.argv[1:]
folder.SAVE_SECONDS, dispatch.TASK_SECONDS = 0, 0.02  # so that it is nearly always writing

def work(*arguments):
    return paced(*arguments)

def progress(done, total):
    print(done, flush=True)
    if done >= 10:
        resource.setrlimit(resource.RLIMIT_FSIZE, (int(largest_file),) * 2)

run(named(*names), Settings(), out=out, jobs=2, work=work, progress=progress)
"""
NAMES = [gene for gene, _ in numbered(150).keys]


@contextmanager
def started(out, names, largest_file=2**30):
    (script := out.with_name("script.py")).write_text(SCRIPT)
    with subprocess.Popen(
        [sys.executable, script, out, str(largest_file), *names],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])},
        # A shell starts background jobs with Ctrl-C ignored, and children inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def assert_resumes_to_an_unbroken_run(out, names, work=quick):
    saved, seen = len(load(out).keys), []
    result = run(
        named(*names), Settings(), out=out, work=work, progress=lambda n, _: seen.append(n)
    )
    assert seen[0] == saved
    assert_right_numbers(result, named(*names).keys)
    unbroken = out.with_name("unbroken")
    run(named(*names), Settings(), out=unbroken, seed=result.provenance["seed"], work=work)
    for name in "summary.csv", "genes.csv":
        assert (out / name).read_bytes() == (unbroken / name).read_bytes()


def test_runs_killed_at_random_moments_resume_with_the_same_numbers(tmp_path):
    rng, out, saved = np.random.default_rng(0), tmp_path / "out", [0]
    names = [*NAMES, *(f"more{number}" for number in range(450))]
    for reports in 1, 3, 2, 5:
        with started(out, names) as process:
            done = [int(process.stdout.readline()) for _ in range(reports)]
            time.sleep(rng.uniform(0, 0.1))
        assert done[0] == saved[-1]
        saved.append(len(load(out).keys))
        assert saved[-1] >= done[-1]
    assert 0 < saved[-1] < len(names)
    assert_resumes_to_an_unbroken_run(out, names)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_no_worker_outlives_its_run_even_in_the_middle_of_a_gene(tmp_path, ending):
    out, names = tmp_path / "out", [f"waits:{tmp_path / 'go'}", *NAMES[:5]]
    with started(out, names) as process:
        wait_until(lambda: process.stdout.readline() == "5\n")
        wait_until(lambda: any(tmp_path.glob("go.*")))
        workers = psutil.Process(process.pid).children()
        process.send_signal(ending)
        assert process.wait(60) == -ending
    assert len(workers) == 2
    wait_until(lambda: all(map(ended, workers)), seconds=30)
    assert list(load(out)) == NAMES[:5]
    (tmp_path / "go").touch()
    assert_resumes_to_an_unbroken_run(out, names, unruly)


def test_ctrl_c_saves_the_genes_that_were_waiting_to_be_saved(tmp_path):
    seen = []

    def progress(done, total):
        seen.append(done)
        if done > 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(numbered(5000), Settings(), out=tmp_path, jobs=1, work=quick, progress=progress)
    assert len(load(tmp_path).keys) == seen[-1] < 5000


def test_a_full_disk_stops_the_run_with_a_message_and_loses_nothing_saved(tmp_path):
    out = tmp_path / "out"
    with started(out, NAMES, largest_file=1000) as process:
        _, errors = process.communicate(timeout=90)
    assert process.returncode == 1
    assert f"[Errno {errno.EFBIG}] Cannot write" in errors.splitlines()[-1]
    assert 10 <= len(load(out).keys) < len(NAMES)
    assert not (out / ".partial").exists()
    assert_resumes_to_an_unbroken_run(out, NAMES)


def test_of_two_runs_started_together_on_one_folder_one_is_refused(tmp_path):
    out, names = tmp_path / "out", [f"waits:{tmp_path / 'go'}", *NAMES[:5]]
    with started(out, names) as first, started(out, names) as second:
        wait_until(lambda: first.poll() or second.poll())
        (tmp_path / "go").touch()
        ends = sorted((each.wait(90), each.stderr.read()) for each in (first, second))
    assert ends[0] == (0, "")
    assert "Another run is writing" in ends[1][1]
    assert_right_numbers(load(out), named(*names).keys)
