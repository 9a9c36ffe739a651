"""Check the demo's folder, and the optional libraries, with an installed cellnoise."""

import argparse
import sys
from pathlib import Path

import numpy as np

import cellnoise as cn

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("demo", type=Path)
parser.add_argument("--arviz", action="store_true", help="open a gene in ArviZ 1")
parser.add_argument("--anndata", type=Path, help="a matrix with a layer 'spliced'")
arguments = parser.parse_args()

assert Path(cn.__file__).is_relative_to(sys.prefix), f"not the installed copy: {cn.__file__}"
result = cn.load(arguments.demo)
assert set(result.genes["status"]) == {"ok"}, result.genes
gene, group = result.keys[0]
assert gene in (arguments.demo / "report.html").read_text(encoding="utf-8")
print(f"Python {sys.version.split()[0]} fitted {len(result.genes)} genes.")

if arguments.arviz:
    import arviz

    tree = result[gene, group]
    means = arviz.summary(tree, kind="stats", round_to="none")["mean"]
    np.testing.assert_allclose(means["k_1"], tree.posterior["k_1"].mean())
    print(f"ArviZ {arviz.__version__} opened {gene}.")

if arguments.anndata:
    from importlib.metadata import version

    import anndata

    matrix = anndata.read_h5ad(arguments.anndata)
    expected = np.ravel(matrix.layers["spliced"].mean(axis=0))
    for source in matrix, arguments.anndata:
        read = cn.read(source, layer="spliced").summaries()
        np.testing.assert_allclose(read["mrna_mean"], expected, rtol=1e-5)
    print(f"anndata {version('anndata')} gave {len(read)} genes.")
