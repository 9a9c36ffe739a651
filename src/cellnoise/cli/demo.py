"""`cellnoise demo`."""

from pathlib import Path

import cellnoise as cn
from cellnoise.cli.running import Out, progress_bar, start_worker


def demo(out: Out = Path("demo")) -> None:
    """Fit three simulated genes and dnaK, and show the truth beside each estimate."""
    print("Fitting three simulated genes and dnaK. The first run also compiles the samplers.")
    start_worker({})
    with progress_bar() as progress:
        result, table = cn.demo(out, progress=progress)
    table["q50"] = table["q50"].where(table["determined"] & (table["q05"] > 0))
    table = table.rename(columns={"q50": "estimate", "q05": "90% from", "q95": "to"})
    table["determined"] = table["determined"].map({True: "yes", False: "no"})
    print(table.to_string(index=False, float_format="{:.3g}".format, na_rep=""))
    cn.write_report(result)
    print(f"\nOpen the report: {out / 'report.html'}")
