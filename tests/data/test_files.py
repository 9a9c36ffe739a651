"""A table gives the same result however it was saved."""

import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import cellnoise as cn
from cellnoise.data import entries

CLEAN = "gene,cells,mrna_mean\nNA,1200,0.5\nNF-κB,300,12.25\n"
SPELLINGS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", "   "),
    "padded": CLEAN.replace(",", " , "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "thousands": CLEAN.replace("1200", '"1,200"'),
    "thousands points": "gene;cells;mrna_mean\nNA;1.200;0,5\nNF-κB;300;12,25\n",
    "case": CLEAN.replace("gene,cells,mrna_mean", "Gene,CELLS,mRNA mean"),
    "wrapped heading": CLEAN.replace("mrna_mean", '"mRNA\nmean"'),
    "byte order mark": "\ufeff" + CLEAN,
    "old line ends": CLEAN.replace("\n", "\r"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,\n\n"),
    "title": "Results of 3 May\nBy A. Person, second run\n\n" + CLEAN,
    "comments": "# made, by; hand\n" + CLEAN.replace("0.5\n", "0.5\n# 2,3,4\n"),
    "footer": CLEAN + "Total,1500,12.75\nMeasured by smFISH,,\n",
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "header again": CLEAN.replace("0.5\n", "0.5\ngene,cells,mrna_mean\n"),
    "line break in a remark": CLEAN.replace("mean\n", "mean,note\n").replace("0.5", '0.5,"a\nb"'),
    "from R": '"cells" "mrna_mean"\n"NA" 1200 0.5\n"NF-κB" 300 12.25\n',
}


def check(data):
    found = [(o.gene, o.cells, o.statistics) for o in data]
    assert found == [("NA", 1200, {"mrna_mean": 0.5}), ("NF-κB", 300, {"mrna_mean": 12.25})]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spellings(saved, spelling):
    data = cn.read(saved(SPELLINGS[spelling]))
    check(data)
    assert data.checksum == cn.read(saved(CLEAN)).checksum


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_encodings(saved, encoding):
    assert cn.read(saved("Gène µ\n1\n2\n", encoding=encoding)).genes == ["Gène µ"]


def test_gzip(tmp_path):
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    check(cn.read(tmp_path / "a.csv.gz"))


def test_sheets(tmp_path):
    table = pd.DataFrame({"gene": ["NA", "NF-κB"], "cells": [1200, 300], "mrna_mean": [0.5, 12.25]})
    for name, sheets in (("one.xlsx", ["a"]), ("two.xlsx", ["a", "b"])):
        with pd.ExcelWriter(tmp_path / name) as book:
            pd.DataFrame({"About": ["These are our data"]}).to_excel(book, index=False)
            for sheet in sheets:
                table.to_excel(book, sheet_name=sheet, index=False, startrow=2, startcol=1)
    check(cn.read(tmp_path / "one.xlsx"))
    check(cn.read(tmp_path / "two.xlsx", sheet="B"))
    with pytest.raises(cn.InputError, match="--sheet"):
        cn.read(tmp_path / "two.xlsx")


def test_an_ambiguous_number_needs_an_option(saved):
    path = saved("gene;mrna_mean\na;1,234\n")
    with pytest.raises(cn.InputError, match=r"Row 2, column 'mrna_mean': 1,234 .* --decimal"):
        cn.read(path)
    assert cn.read(path, decimal=",").summaries().mrna_mean[0] == 1.234
    assert cn.read(path, decimal=".").summaries().mrna_mean[0] == 1234


def test_one_column_of_decimal_commas(saved):
    [gene] = cn.read(saved("protein\n1,5\n2,25\n3\n"), protein_scale=1)
    assert gene.protein.tolist() == [1.5, 2.25, 3]


def test_header_as_numpy_writes_it(tmp_path):
    np.savetxt(tmp_path / "a.txt", [[1, 2], [3, 8]], header="Rest,Nanog", delimiter=",")
    table = cn.read(tmp_path / "a.txt").summaries()
    assert dict(zip(table.gene, table.mrna_mean, strict=True)) == {"Rest": 2, "Nanog": 5}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"", "no rows"),
        ("a.csv", b"gene,mrna_mean\na,1,5\n", "Row 2 has more entries"),
        ("a.csv", b"a,b\n" + b"1,2\n" * 150 + b"1,2,3\n", "line 152"),
        ("a.csv", b"\x89PNG\r\n\x1a\n\0\0", "not UTF-8 text"),
        ("a.csv.gz", b"plain", "cannot be read"),
        ("a.xlsx", b"plain", "cannot be read"),
        ("a.h5", b"plain", "cannot be read"),
    ],
    ids=range(7),
)
def test_damaged_files(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(cn.InputError, match=message):
        cn.read(tmp_path / name)


def test_things_that_are_not_input(tmp_path):
    for source, message in ((tmp_path / "no.csv", "no file"), (tmp_path, "matrix.mtx"), (3, "int")):
        with pytest.raises(cn.InputError, match=message):
            cn.read(source)


@given(st.floats(-1e9, 1e9), st.sampled_from([",.", ".,", " ,", "'."]))
def test_numbers_in_any_locale(value, marks):
    text = f"{value:,.3f}".translate(str.maketrans(",.", marks))
    assert entries.number(text, marks[1]) == approx(round(value, 3))


WORDS = ["gene", "cell", "cells", "count", "mrna", "protein", "mrna_mean", "a", "", "NA", "#", '"']


@given(st.lists(st.lists(st.sampled_from([*WORDS, *"0123", "-1", "0.5", "inf"]), max_size=4)))
def test_any_table_is_read_or_refused(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text("\n".join(map(",".join, rows)))
    try:
        data = cn.read(path)
    except cn.InputError as error:
        assert isinstance(
            error.__cause__ and error.__cause__.__cause__, pd.errors.ParserError | None
        )
    else:
        assert [(o.gene, o.group) for o in data] == data.keys
