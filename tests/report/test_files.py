"""Writing the page and the figures, from Python and from the command line."""

import dataclasses
import os
import re
import subprocess
import sys

import pandas as pd
import pytest
from report.pages import gene, result_of, unfitted, words_in

import cellnoise as cn
from cellnoise.analysis.pipeline import fit_gene
from cellnoise.cli.main import main
from cellnoise.inference.settings import Settings
from cellnoise.report.page import MOST_DETAILED


@pytest.fixture
def command(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["cellnoise", "report", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def folder(tmp_path):
    result_of(gene("a"), gene("b,c"), unfitted("d"), pending=["e"]).save(tmp_path / "out")
    return tmp_path / "out"


@pytest.fixture(scope="module")
def real_fits():
    table = pd.DataFrame({"gene": [f"g{i}" for i in range(11)], "cells": 500})
    table["mrna_mean"], table["mrna_fano"] = table.index + 2.0, table.index % 4 + 3.0
    settings = Settings(model="two-state", leak=False, ess=50)
    return [fit_gene(observation, settings, 0) for observation in cn.read(table)]


def test_the_command_writes_one_file_that_needs_no_other(command, folder):
    before = set(folder.iterdir())
    assert command(folder, "--genes", "b,c") == (0, f"{folder / 'report.html'}\n", "")
    assert set(folder.iterdir()) - before == {folder / "report.html"}
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert set(re.findall(r'https?://[^"]*', page)) == {"http://www.w3.org/2000/svg"}
    assert not re.search(r'(src|href)="(?!#|data:)|@import|url\(', page)
    assert str(folder) not in page


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--genes", "a,z"], "Unknown gene 'z'"),
        (["--genes", "e"], "'e' is not finished"),
        (["--figures", "jpeg"], "Unknown figure format 'jpeg'"),
    ],
)
def test_unusable_options_write_nothing(command, folder, arguments, message):
    before = set(folder.iterdir())
    status, _, error = command(folder, *arguments)
    assert status == 2 and message in error
    assert set(folder.iterdir()) == before


def test_a_place_is_needed(command, tmp_path):
    assert command(tmp_path)[0] == 2
    with pytest.raises(cn.InputError, match="no folder"):
        cn.write_report(result_of(gene("a")))
    with pytest.raises(cn.InputError, match="Cannot write"):
        cn.write_report(result_of(gene("a")), tmp_path / "absent" / "report.html")


def test_a_full_disk_leaves_the_last_report(folder, monkeypatch):
    path = cn.write_report(cn.load(folder))
    before = path.read_bytes(), set(folder.iterdir())

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        cn.write_report(result_of(gene("other")), path)
    assert (path.read_bytes(), set(folder.iterdir())) == before


def test_past_the_limit_only_genes_asked_for_have_details(tmp_path):
    def detailed(count, **asked):
        result = result_of(*(gene(f"g{i}") for i in range(count)), unfitted("none"))
        path = cn.write_report(result, tmp_path, **asked)
        assert ("only on request" in words_in(path, "genes")) == (count > MOST_DETAILED)
        return re.findall(r"For (\w+) ", words_in(path, "details"))

    assert len(detailed(MOST_DETAILED)) == MOST_DETAILED
    assert detailed(MOST_DETAILED + 1) == []
    assert detailed(MOST_DETAILED + 1, genes="g9,none,g5") == ["g5", "g9"]


def test_a_small_report_loads_neither_matplotlib_nor_the_compiler(folder):
    script = (
        "import sys, cellnoise as cn; cn.write_report(cn.load(sys.argv[1])); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script, folder], text=True).split()
    assert "jinja2" in loaded and not {"matplotlib", "numba"} & set(loaded)


def test_figures_across_genes_are_saved_and_embedded(command, real_fits, tmp_path):
    result_of(*real_fits).save(tmp_path)
    status, printed, _ = command(tmp_path, "--figures", "PDF")
    saved = sorted((tmp_path / "figures").iterdir())
    assert status == 0 and sorted(printed.splitlines()[:-1]) == list(map(str, saved))
    assert tmp_path / "figures" / "posterior_means.pdf" in saved
    assert all(path.read_bytes().startswith(b"%PDF") for path in saved)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert page.count('<img src="data:image/png;base64,iVBOR') == len(saved)


def test_a_genes_name_cannot_place_or_overwrite_a_figure(command, real_fits, tmp_path):
    fits = [dataclasses.replace(real_fits[0], gene=name) for name in ("../$x^$", "X")]
    result_of(*fits, unfitted("none")).save(tmp_path / "out")
    assert command(tmp_path / "out", "--figures", "svg")[0] == 0
    found = {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*parameter*.svg")}
    assert found == {f"out/figures/{start}-parameter_contours.svg" for start in ("1-x", "2-X")}
