"""Every command and public function on a small and a large input, as a Markdown table.

    python benchmarks/interface.py [WORD...]      only the rows that hold one of these words

After a first run, a row gives the quickest of three runs, or just one if it takes
over 5 seconds. A command's time includes starting Python.
"""

import functools
import io
import itertools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import anndata
import numpy as np
import pandas as pd

import cellnoise as cn

DATA = Path(__file__).resolve().parents[2] / "shared/data"
TABLE_S6 = DATA / "taniguchi2010/TableS6.xls"
GENE = cn.Parameters(k_on=0.05, k_off=0.3, k_0=0.01, k_1=6, k_2=3, d_1=0.2, d_2=0.02, eta_k_1=0.2)
SIMULATE = "simulate --k-on 0.05 --k-off 0.3 --k-1 6 --k-2 3 --d-1 0.2 --d-2 0.02 --cells"
ANALYSES = (
    *("posterior_means", "heaviest_particles", "measured_statistics", "statistic_correlations"),
    *("sloppiness", "predicted_correlations"),
)

scratch = tempfile.TemporaryDirectory()
paths = (Path(scratch.name) / str(number) for number in itertools.count())


def saved(table):
    table.to_csv(path := next(paths).with_suffix(".csv"), index=False)
    return path


def counts(cells, genes, change=1):
    rng = np.random.default_rng(cells + change)
    size = change * rng.lognormal(1, 0.7, genes)
    drawn = rng.negative_binomial(rng.lognormal(0, 0.7, genes), 1 / (1 + size), (cells, genes))
    return pd.DataFrame(drawn).add_prefix("gene")


class Inputs:
    """The small inputs or the large ones, each made when it is first needed."""

    def __init__(self, shape, summaries, cells):
        self.shape, self.n_summaries, self.cells = shape, summaries, cells

    @functools.cached_property
    def matrix(self):
        return saved(counts(*self.shape))

    @functools.cached_property
    def treated(self):
        return saved(counts(*self.shape, change=2))

    @functools.cached_property
    def pairs(self):
        return saved(pd.DataFrame(cn.simulate(GENE, self.cells, reporters=2, rng=0).protein))

    @functools.cached_property
    def with_protein(self):
        return saved(pd.DataFrame(vars(cn.simulate(GENE, self.cells, rng=0))))

    @functools.cached_property
    def fitted(self):
        return cn.fit(self.matrix, rng=0, out=next(paths)).folder

    @functools.cached_property
    def compared(self):
        return cn.fit([self.matrix, self.treated], rng=0, out=next(paths)).folder

    @functools.cached_property
    def summaries(self):
        table = cn.read(TABLE_S6).summaries()
        genes = table.iloc[table.isna().sum(axis=1).argsort(kind="stable")]["gene"]
        genes = list(dict.fromkeys(["dnaK", *genes]))[: self.n_summaries]
        return cn.fit(TABLE_S6, genes=genes, rng=0, out=next(paths)).folder

    @functools.cached_property
    def adata(self):
        return anndata.AnnData(counts(*self.shape).rename(index=str))


def command(*arguments, **environment):
    words = [*arguments[0].split(), *arguments[1:]]
    program = Path(sys.executable).with_name("cellnoise")
    environment = os.environ | environment
    subprocess.run([program, *map(str, words)], env=environment, check=True, capture_output=True)


def draw(figures):
    for *_, figure in figures:
        figure.savefig(io.BytesIO(), format="pdf")


def analysis(name):
    return lambda x: getattr(cn, name)(cn.load(x.summaries))


ROWS = {
    "`cellnoise --help`": lambda x: command("--help"),
    "`cellnoise simulate`, cells": lambda x: command(SIMULATE, x.cells),
    "`cellnoise inspect`, matrix": lambda x: command("inspect", x.matrix),
    "`cellnoise fit`, matrix": lambda x: command("fit --seed 0", x.matrix, "-o", next(paths)),
    "`cellnoise fit`, cells": lambda x: command("fit --seed 0", x.with_protein, "-o", next(paths)),
    "`cellnoise report`, matrix": lambda x: command("report", x.fitted),
    "`cellnoise report`, summaries": lambda x: command("report", x.summaries),
    "`cellnoise compare`, two fitted matrices": lambda x: command("compare", x.compared),
    "`cellnoise reporters`, cells": lambda x: command("reporters", x.pairs),
    "`cellnoise demo`": lambda x: command("demo -o", next(paths)),
    "`cellnoise demo` with nothing compiled yet": lambda x: command(
        "demo -o", next(paths), NUMBA_CACHE_DIR=str(next(paths))
    ),
    "`moments`": lambda x: cn.moments(GENE),
    "`count_distribution`, up to cells/10": lambda x: cn.count_distribution(GENE, x.cells // 10),
    "`simulate`, cells": lambda x: cn.simulate(GENE, x.cells, rng=0),
    "`read` and `summaries`, matrix": lambda x: cn.read(x.matrix).summaries(),
    "`fit`, matrix": lambda x: cn.fit(x.matrix, rng=0),
    "`fit`, cells": lambda x: cn.fit(x.with_protein, rng=0),
    "`load` and `summary`, matrix": lambda x: cn.load(x.fitted).summary,
    "`load` and `[gene]`, matrix": lambda x: cn.load(x.fitted)["gene1"],
    "`load` and `save`, matrix": lambda x: cn.load(x.fitted).save(next(paths)),
    "`load` and `annotate`, matrix": lambda x: cn.load(x.fitted).annotate(x.adata),
    "`write_report`, matrix": lambda x: cn.write_report(cn.load(x.fitted)),
    "`compare`, two fitted matrices": lambda x: cn.compare(x.compared),
    "`reporters`, cells": lambda x: cn.reporters(x.pairs),
    **{f"`{name}`, summaries": analysis(name) for name in (*ANALYSES, "sloppiness_clusters")},
    "`figures.for_gene`": lambda x: draw(cn.figures.for_gene(cn.load(x.summaries), "dnaK")),
    "`figures.across_genes`, summaries": lambda x: draw(
        cn.figures.across_genes(cn.load(x.summaries))
    ),
}


def seconds(call, inputs):
    def once():
        start = time.perf_counter()
        call(inputs)
        return time.perf_counter() - start

    once()  # This makes the inputs.
    first = once()
    return first if first > 5 else min(first, once(), once())


def main():
    sizes = Inputs((300, 4), 10, 1000), Inputs((2000, 10_000), 1018, 1_000_000)
    print("| | small | large |\n|---|---|---|")
    for name, call in ROWS.items():
        if any(word in name for word in sys.argv[1:] or [""]):
            small = f"{seconds(call, sizes[0]):.2g}"
            large = f"{seconds(call, sizes[1]):.2g}" if ", " in name else ""
            print(f"| {name} | {small} | {large} |", flush=True)


if __name__ == "__main__":
    main()
