"""Results whose numbers are chosen by the test, and ways to read the page that they make."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from html import unescape
from pathlib import Path

import numpy as np
import pytest

from cellnoise.analysis.gene_fit import GeneFit
from cellnoise.inference.settings import Settings
from cellnoise.runs.batch import Packer
from cellnoise.runs.result import Result

AWKWARD_NAMES = ["<script>", "</script>", "$x^$", "=1+1", "<b>a&amp;b</b>", "{{ 7*7 }}", "../é\"'"]


def estimate(q05, q50, q95, unit="", determined=True, note=""):
    interval = {"mean": q50, "sd": q95 - q05, "q05": q05, "q50": q50, "q95": q95, "unit": unit}
    return interval | {"prior_q05": 1e-3, "prior_q95": 1e3, "determined": determined, "note": note}


def gene(name, group="", *, row=None, **estimates):
    """A sound fit of mRNA and protein with these estimates, unless `row` says otherwise."""
    estimates = estimates or {"burst_size": estimate(4.0, 5.0, 6.0, "mRNA")}
    rows = [{"quantity": quantity} | numbers for quantity, numbers in estimates.items()]
    observed = {"statistic": "mrna_fano", "value": 3.0, "fitted": True, "p_value": 0.5}
    tables = {
        "summary": {column: np.array([each[column] for each in rows]) for column in rows[0]},
        "posterior": {quantity: np.array([each["q50"]]) for quantity, each in estimates.items()},
        "observed_data": {
            column: np.array([value])
            for column, value in (observed | {"q05": 2.0, "q50": 3.0, "q95": 4.0}).items()
        },
    }
    usual = {"status": "ok", "reason": "", "method": "moments", "model": "two-state+extrinsic"}
    usual |= {"species": "mrna+protein", "cells": 1500, "whole_matrix": True}
    usual |= {"check": "ok", "check_statistic": "mrna_fano", "check_p": 0.5}
    return GeneFit(name, group, usual | (row or {}), tables)


def unfitted(name, status="no-data", reason="all counts are zero"):
    return GeneFit(name, "", {"status": status, "reason": reason})


def result_of(*fits, pending=(), name="counts.csv", notes=(), **settings):
    packer = Packer()
    for fit in fits:
        packer.add_fit(fit, 0)
    provenance = {"format_version": 1, "package_version": "1.2.3", "seed": 77, "input": name}
    provenance |= {"checksum": "abc", "notes": list(notes), "conditions": {}}
    provenance["settings"] = Settings(**settings).describe()
    keys = [(fit.gene, fit.group) for fit in fits] + [(each, "") for each in pending]
    return Result(provenance, keys, [packer.pack()])


def words_in(path, section):
    """What a reader without scripts sees of a section."""
    page = path.read_text(encoding="utf-8")
    markup = re.search(f'<section id="{section}">(.*?)</section>', page, re.DOTALL)
    return " ".join(unescape(re.sub("<[^>]*>", " ", markup[1])).split()) if markup else ""


_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    " --disable-component-update --disable-sync --window-size=1200,900 --dump-dom"
)
_LISTEN = "<script>const errors = []; onerror = (message) => errors.push(message);</script>"
_PROBE = """<script>{
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const texts = (selector, within) => all(selector, within).map((each) => each.textContent);
const column = (label) => {
  const position = texts("#table th button").indexOf(label) + 1;
  return all(`#table td:nth-child(${position})`).map((cell) => cell.firstChild?.textContent ?? "");
};
const sort = (label) => all("#table th button").find((b) => b.textContent === label).click();
const search = (words) => {
  const input = document.getElementById("search");
  input.value = words;
  input.dispatchEvent(new Event("input"));
};
const seen = {};
try { STEPS } catch (error) { errors.push(String(error)); }
document.body.textContent = JSON.stringify({ seen, errors });
}</script></body>"""


def browse(path, steps):
    """Run JavaScript in the opened page, and return what it put into `seen`."""
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.fail("needs Chromium") if os.environ.get("CI") else pytest.skip("needs Chromium")
    page = path.read_text(encoding="utf-8").replace("<body>", "<body>" + _LISTEN)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        copy = Path(folder, "report.html")
        copy.write_text(page.replace("</body>", _PROBE.replace("STEPS", steps)), encoding="utf-8")
        as_root = ["--no-sandbox"] if os.name == "posix" and os.geteuid() == 0 else []
        command = [chromium, *_FLAGS.split(), *as_root, f"--user-data-dir={folder}/profile"]
        shown = subprocess.run([*command, copy.as_uri()], capture_output=True, timeout=180)
    body = re.search("<body>(.*)</body>", shown.stdout.decode(), re.DOTALL)
    assert body, shown.stderr.decode()
    outcome = json.loads(unescape(body[1]))
    assert not outcome["errors"], outcome["errors"]
    return outcome["seen"]
