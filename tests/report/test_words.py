"""The page says what the numbers allow, and no more."""

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from report.pages import estimate, gene, result_of, unfitted, words_in

import cellnoise as cn
from cellnoise.report import words


@pytest.fixture
def said(tmp_path):
    def read(*fits, section="findings", **details):
        return words_in(cn.write_report(result_of(*fits, **details), tmp_path / "a.html"), section)

    return read


@pytest.mark.parametrize("section", ["findings", "details"])
@pytest.mark.parametrize(
    ("trust", "expected", "hidden"),
    [
        ({}, "burst size is 37 mRNAs (21–59)", []),
        ({"determined": False}, "burst size is not determined", ["21", "37", "59"]),
        ({"note": "reaches the prior's upper limit"}, "is at least 21 mRNAs", ["37", "59"]),
        ({"note": "reaches the prior's lower limit"}, "is at most 59 mRNAs", ["21", "37"]),
        ({"note": "upper bound only"}, "is at most 59 mRNAs", ["21", "37"]),
        ({"note": "upper bound only", "determined": False}, "not determined", ["21", "37", "59"]),
        ({"note": "a later version's"}, "burst size is not determined", ["21", "37", "59"]),
        ({"note": "fixed", "determined": False}, "is fixed at 37 mRNAs", ["21", "59"]),
    ],
)
def test_a_prior_is_never_given_as_a_finding(said, section, trust, expected, hidden):
    size, frequency = estimate(21.0, 37.0, 59.0, "mRNA", **trust), estimate(1.0, 2.0, 3.0, "d_1")
    text = said(gene("a", burst_size=size, burst_frequency=frequency), section=section)
    assert expected in text
    assert "burst frequency is 2 per mRNA lifetime (1–3)" in text
    assert [number for number in hidden if number in text] == []


def test_an_interval_of_many_decades_is_given_by_its_ends(said):
    text = said(gene("a", burst_size=estimate(2.0, 37.0, 900.0, "mRNA")))
    assert "between 2 and 900 mRNAs" in text and "37" not in text


@pytest.mark.parametrize("section", ["findings", "details"])
@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ({"check": "fails", "check_p": 0.004}, "reproduce the mRNA Fano factor"),
        ({"status": "budget", "reason": "at ESS 9"}, "fell short of its target (at ESS 9)"),
        ({"bursting": "not shown"}, "show no bursting"),
    ],
)
def test_a_doubtful_fit_gives_its_trouble_in_place_of_numbers(said, section, row, expected):
    text = said(gene("a", row=row, burst_size=estimate(21.0, 37.0, 59.0)), section=section)
    assert expected in text and "37" not in text


@pytest.mark.parametrize(
    ("k_2", "d_2", "fraction_note", "rival_prior", "named"),
    [
        ([0.6, 0.9], [0.1, 0.05], "", 0.9, "enters at translation (k_2)"),
        ([0.1, 0.8], [0.7, 0.1], "", 0.9, "enters at translation or protein decay (k_2, d_2)"),
        ([0.1, 0.8], [0.3, 0.1], "", 0.9, "do not say where"),
        ([0.6, 0.9], [0.1, 0.05], "upper bound only", 0.9, "do not say where"),
        ([0.6, 0.9], [0.1, 0.05], "", 0.3, "do not say where"),
    ],
)
@pytest.mark.parametrize("n_genes", [1, 12])
def test_a_source_is_named_only_if_the_data_show_that_it_carries_most(
    said, k_2, d_2, fraction_note, rival_prior, named, n_genes
):
    draws = {"k_2": np.array(k_2), "d_2": np.array(d_2), "k_1": 1 - np.add(k_2, d_2)}
    draws = {f"protein_share_{rate}": values for rate, values in draws.items()}
    numbers = {
        name: estimate(values.min(), values.mean(), values.max()) | {"prior_q95": rival_prior}
        for name, values in draws.items()
    }
    numbers["protein_extrinsic_fraction"] = estimate(0.3, 0.4, 0.5, note=fraction_note)
    fits = [gene(f"g{i}", **numbers) for i in range(n_genes)]
    for fit in fits:
        fit.tables["posterior"] = draws
    assert named in (text := said(*fits))
    assert ("enters at" in text) == ("enters at" in named)


def test_medians_take_only_determined_values_of_sound_fits_in_one_unit(said):
    def frequency(value, unit="1/min", **trust):
        return {"burst_frequency": estimate(value / 2, value, value * 2, unit, **trust)}

    size = {"burst_size": estimate(1.0, 2.0, 3.0)}
    fits = [gene(f"g{value}", **frequency(value), **size) for value in (1.0, 2.0, 3.0, 4.0, 5.0)]
    fits += [gene(f"u{i}", **frequency(500.0, determined=False), **size) for i in range(6)]
    fits += [gene(f"f{i}", row={"check": "fails"}, **frequency(900.0), **size) for i in range(7)]
    fits += [gene("relative", **frequency(40.0, "d_1"), **size), unfitted("empty")]
    text = said(*fits)
    assert "6 of 12 genes, whose median is 3 per min (middle half 2–4), or 40 per mRNA life" in text
    assert "for 12 of the 19 genes" in text and "1 gene had no usable data" in text
    assert "Burst frequency burst_frequency 6 0 6 " in said(*fits, section="across")


def test_groups_are_not_pooled(said):
    fits = [
        gene(f"g{i}", group, burst_size=estimate(size - 1, size, size + 1))
        for i in range(5)
        for group, size in (("control", 3.0), ("treated", 8.0))
    ]
    text = said(*fits)
    assert "control: Burst size is determined for 5 of 5 fits, whose median is 3 " in text
    assert "treated: Burst size is determined for 5 of 5 fits, whose median is 8 " in text
    assert "For g4 (treated; 1,500 cells; two-state model with extrinsic noise), " in said(
        *fits, section="details"
    )


def test_an_unfitted_statistic_is_reported_as_a_test(said):
    fits = [gene(name) for name in "abc"]
    assert "not fitted" not in said(*fits)
    for fit, value in zip(fits, (1.0, 3.0, 5.0), strict=True):
        fit.tables["observed_data"] |= {"fitted": np.array([False]), "value": np.array([value])}
    assert "in the 90% prediction for 1 of 3" in said(*fits)


@pytest.mark.parametrize(
    ("caveat", "fit", "details"),
    [
        ("cannot separate intrinsic from extrinsic", gene("a", row={"species": "mrna"}), {}),
        ("It was not estimated", gene("a", row={"model": "two-state"}), {}),
        ("corrected for a capture efficiency of 15%", gene("a"), {"capture": 0.15}),
        (
            "only per mRNA lifetime",
            gene(
                "a",
                **dict.fromkeys(["burst_size", "burst_frequency"], estimate(1.0, 2.0, 3.0, "d_1")),
            ),
            {},
        ),
        ("suit only its E. coli genes", gene("a"), {"preset": "paper"}),
        ("Left out the column 'area'.", gene("a"), {"notes": ["Left out the column 'area'."]}),
        ("2 genes still to do", gene("a"), {"pending": ["b", "c"]}),
        ("favours two promoter states", gene("a", row={"states": "two", "extrinsic": "no"}), {}),
    ],
)
def test_a_caveat_appears_only_where_it_applies(said, caveat, fit, details):
    assert caveat in said(fit, **details)
    assert caveat not in said(gene("a"))


def test_methods_state_the_settings_used(said):
    numbers = dict.fromkeys(["k_on", "k_1", "eta_k_1"], estimate(1.0, 2.0, 3.0))
    settings = {"alleles": 2, "capture": 0.3, "ess": 750, "systematic_error": 0.05}
    priors = {"k_1": {"uniform": [1, 9]}}
    text = said(gene("a", **numbers), section="methods", priors=priors, **settings)
    paragraph = text.partition(" Copy ")[0]
    for part in (
        *("counts.csv", "cellnoise 1.2.3", "seed 77", "2 alleles", "30% of mRNAs", "size of 750"),
        *("systematic error of 5%", "k_1, uniform(1, 9)", "k_on, log-uniform(0.001, 100) × d_1"),
        *("rate of transcription from a lognormal", "without leaky", "steady state"),
    ):
        assert part in paragraph
    for absent in ("k_2", "depth", "likelihood", "Bayesian computation", "truncated"):
        assert absent not in paragraph


@given(st.floats(1e-30, 1e30) | st.floats(-1e3, -1e-3))
def test_a_number_reads_back_within_its_digits(value):
    assert float(words.number(value).replace(",", "")) == pytest.approx(value, rel=0.05, abs=0)


@given(st.floats(0, 1, exclude_min=True, exclude_max=True))
@example(0.005)
@example(0.995)
def test_a_part_is_never_none_or_all(value):
    assert words.number(value, percent=True) not in ("0%", "100%")
