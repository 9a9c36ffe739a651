"""Input past the limits is refused before memory is spent on it."""

import os
import subprocess
import sys

import h5py
import pytest

UNDER_A_CAP = """
import resource, sys, time
import anndata, scipy.io, cellnoise as cn, cellnoise.data.reading
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**28, used + 2**28))
for path in sys.argv[1:]:
    start = time.process_time()
    try:
        cn.read(path)
    except cn.InputError as error:
        print(time.process_time() - start, error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory through /proc")
def test_refused_quickly_with_256_mib(tmp_path, saved):
    pytest.importorskip("anndata")
    os.truncate(saved("a\n1\n", "bytes.csv"), 2**31)
    saved("a\n" + "1\n" * 21_000_000, "rows.csv")
    saved("count,cells\n0,1e12\n1,5\n", "cells.csv")
    saved("protein,cells\n0,1e12\n1,5\n", "protein.csv")
    saved("a\n1\n1e9\n", "count.csv")
    saved("%%MatrixMarket matrix coordinate integer general\n9 3000000000 1\n1 1 1\n", "matrix.mtx")
    with h5py.File(tmp_path / "dense.h5ad", "w") as file:
        file.create_dataset("X", (10**6, 10**5), "f4", chunks=True)
    with h5py.File(tmp_path / "genes.h5", "w") as file:
        file["matrix/shape"], file["matrix/data"] = [10**9, 5], [1]
    paths = sorted(tmp_path.iterdir())
    run = subprocess.run(
        [sys.executable, "-c", UNDER_A_CAP, *paths], capture_output=True, text=True, check=True
    )
    for line, _ in zip(run.stdout.splitlines(), paths, strict=True):
        seconds, message = line.split(" ", 1)
        assert float(seconds) < 2 and "limit" in message, line
