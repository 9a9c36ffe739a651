"""The page's opening: a biologist's questions, answered in plain words, each with its caveats."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd
from markupsafe import Markup

from cellnoise.analysis.conventions import FAILS_BELOW, is_fraction
from cellnoise.report import sentences, words
from cellnoise.report.estimates import (
    AT_LEAST,
    AT_MOST,
    DETERMINED,
    FIXED,
    UNDETERMINED,
    Estimates,
    Rows,
)
from cellnoise.report.stored import Stored

FEW = 8
"""Up to this many fits are described one by one, and more by their medians."""


@dataclass(frozen=True)
class Finding:
    question: str
    answers: list[str]
    caveats: list[str]


def findings(estimates: Estimates, settings: dict[str, Any], stored: Stored) -> list[Finding]:
    answers = [*_fit(estimates), *_predictions(estimates, stored)]
    fit = Finding("Does the model fit?", answers, list(_fit_caveats(estimates)))
    if not estimates.fits["sound"].any():
        return [fit]
    return [
        _extrinsic(estimates, settings),
        *_source(estimates, stored),
        *_bursts(estimates, settings),
        fit,
        _belief(estimates, settings),
    ]


def _each(estimates: Estimates, clause: Callable[[Any, Rows], str]) -> list[str]:
    """A sentence for each sound fit, if they are few. Fits with the same answer share one."""
    sound = estimates.sound
    titles = defaultdict(list)
    for fit in sound.itertuples() if len(sound) <= FEW else ():
        titles[clause(fit, estimates.of(fit.Index))].append(fit.title)
    return [_about(names, said) for said, names in titles.items() if said]


def _about(titles: list[str], clause: str) -> str:
    return Markup("<b>{}:</b> {}.").format(words.listed(titles), clause)


def typical(rows: pd.DataFrame) -> str:
    """The spread over fits of one quantity's determined values, or empty if there are none."""
    parts = []
    for unit, own in rows[rows["verdict"] == DETERMINED].groupby("unit", observed=True):
        percent = is_fraction(own["quantity"].iloc[0])
        low, middle, high = (
            words.number(q, percent) for q in own["q50"].quantile([0.25, 0.5, 0.75])
        )
        spread = f" (middle half {low.rstrip('%')}–{high})" if len(own) > 3 else ""
        parts.append(f"{middle} {words.unit(unit)}".rstrip() + spread)
    return ", or ".join(parts)


def _across(estimates: Estimates, quantity: str, subject: str) -> Iterator[str]:
    """A sentence on one quantity for each group, or for all together if groups are many."""
    rows = estimates.across(quantity).query(f"verdict != {FIXED}")
    if 1 < rows["group"].nunique() <= FEW:
        for group, own in rows.groupby("group", sort=False):
            yield Markup("<b>{}:</b> {}").format(group, _spread(estimates, own, subject))
    elif len(rows):
        yield _spread(estimates, rows, subject)


def _spread(estimates: Estimates, rows: pd.DataFrame, subject: str) -> str:
    determined = (rows["verdict"] == DETERMINED).sum()
    among = words.counted(len(rows), estimates.noun)
    said = f"{subject} is determined for none of {among}."
    if determined:
        some = f"{'only ' if 2 * determined < len(rows) else ''}{determined:,}"
        value = "whose median is" if determined > 1 else "at"
        said = f"{subject} is determined for {some} of {among}, {value} {typical(rows)}."
    bounds = [
        f"{side} bound for {count:,}"
        for verdict, side in ((AT_MOST, "an upper"), (AT_LEAST, "a lower"))
        if (count := (rows["verdict"] == verdict).sum())
    ]
    return f"{said} The data give just {words.listed(bounds)}." if bounds else said


def _extrinsic(estimates: Estimates, settings: dict[str, Any]) -> Finding:
    question, sound = "How much of the noise is extrinsic?", estimates.sound
    subjects = {"mrna_size_fraction": "The part of mRNA variance that cell size explains"}
    if modelled := sound["model"].str.contains("extrinsic").any():
        subjects = {
            "protein_extrinsic_fraction": "The extrinsic part of protein variance",
            "mrna_extrinsic_fraction": "The extrinsic part of mRNA variance",
        } | subjects
    answers = _each(estimates, sentences.extrinsic) or [
        said for name, subject in subjects.items() for said in _across(estimates, name, subject)
    ]
    if not modelled:
        opening = "Beyond cell size, it" if answers else "It"
        answers.append(f"{opening} was not estimated: the model gives every cell the same rates.")
        caveat = (
            "Any real differences between cells, such as cell cycle, gene dosage or mixed cell"
            " types, then look like rarer and larger bursts."
        )
        return Finding(question, answers, [caveat])
    caveats = [
        "Extrinsic noise comes from cells having different rates, taken as constant in time and"
        " independent. Cell cycle, gene dosage and mixed cell types all end up in it, or in the"
        " bursts. The priors expect some, so a lower bound is given only where the evidence favours"
        " extrinsic noise tenfold over none."
    ]
    if single := (sound["species"] != "mrna+protein").sum():
        which = f" ({words.counted(single, estimates.noun)} here)" if single < len(sound) else ""
        caveats.append(
            f"One species measured once{which} cannot separate intrinsic from extrinsic noise, so"
            " it gives at best an upper bound (Ham, Jackson and Stumpf, eLife 2021)."
        )
    if settings["preset"] == "paper":
        caveats.append(
            "Under the paper's preset it is taken at a finite time, not at steady state, and that"
            " evidence is weighed only with --model compare."
        )
    return Finding(question, answers, caveats)


def _source(estimates: Estimates, stored: Stored) -> Iterator[Finding]:
    fits = estimates.sound
    if not fits["model"].str.contains("extrinsic").any():
        return
    unknown = "the data do not say where it enters"
    answers = _each(
        estimates, lambda fit, _: sentences.source(stored.sources[fit.Index]) or unknown
    )
    if not answers:
        titles = defaultdict(list)
        for fit in fits.itertuples():
            for source in stored.sources[fit.Index]:
                titles[source.clause].append(fit.title)
        answers = [_about(names, clause) for clause, names in titles.items()]
        answers.append(f"For {'the rest' if answers else f'every {estimates.noun}'}, {unknown}.")
    caveat = (
        "Noise on a production rate and on its decay rate trade off. A rate, or such a pair, is"
        " named only where it carries over half with at least 95% probability."
    )
    if (fits["method"] == "likelihood").all():
        answers = ["It was not estimated: the likelihood of counts lets only transcription vary."]
        caveat = "Noise on mRNA decay would look much the same, and is counted as transcription's."
    yield Finding("Where does it enter?", answers, [caveat])


def _bursts(estimates: Estimates, settings: dict[str, Any]) -> Iterator[Finding]:
    if not len(sizes := estimates.across("burst_size")):
        return
    if not (answers := _each(estimates, sentences.bursts)):
        tested = Counter(estimates.sound["bursting"])
        if total := tested["yes"] + tested["not shown"]:
            answers.append(
                f"Counts vary more than Poisson noise allows, as bursts would make them, for"
                f" {tested['yes']:,} of {words.counted(total, estimates.noun)}."
            )
        answers += _across(estimates, "burst_frequency", "Burst frequency")
        answers += _across(estimates, "burst_size", "Burst size")
    capture, alleles = settings["capture"], settings["alleles"]
    caveats = [
        "Burst size counts detected mRNAs. At a capture efficiency of 10%, true bursts are ten"
        " times as large, and just as frequent; --capture corrects for it."
        if capture == 1
        else f"Burst size is corrected for a capture efficiency of {100 * capture:g}%. If the true"
        " efficiency is half of that, bursts are twice as large, and just as frequent.",
        "A burst is one active period of one allele, however long. Cells are taken to have"
        f" {words.counted(alleles, 'allele')}.",
    ]
    if (estimates.across("burst_frequency")["unit"] == "d_1").any():
        caveats.append("Without a measured lifetime, rates are known only per mRNA lifetime.")
    if (estimates.fits["species"][sizes["fit"]] != "mrna+protein").any():
        caveats.append("With one species, lasting differences between cells can pass for bursts.")
    yield Finding("How does transcription burst?", answers, caveats)


def _fit(estimates: Estimates) -> Iterator[str]:
    fits, noun = estimates.fits, estimates.noun
    if not fits["fitted"].any():
        yield "No gene was fitted, so there are no findings."
    if len(fits) <= FEW:
        if titles := list(fits["title"][fits["sound"]]):
            yield _about(titles, "yes, it reproduces the measurements that were fitted")
        unsound = fits[~fits["sound"]].itertuples()
        yield from (_about([fit.title], sentences.trouble(fit)) for fit in unsound)
        yield from _each(estimates, lambda fit, _: sentences.comparison(fit))
        return
    if len(converged := fits[fits["status"] == "ok"]):
        said = f"It reproduces what was fitted for {fits['sound'].sum():,} of the"
        yield f"{said} {words.counted(len(converged), noun)} that reached their target."
    if len(failed := converged[converged["check"] == "fails"]):
        worst = words.statistic(failed["check_statistic"].mode()[0])
        yield f"It fails for {words.listed(list(failed['title']), 6)}, most often on the {worst}."
    if others := Counter(fits["status"][fits["status"] != "ok"]).most_common():
        told = [f"{words.counted(n, noun)} {words.STATUSES.get(s, s)}" for s, n in others]
        yield f"{words.listed(told)}. The table gives each reason."
    compared = Counter(
        map(sentences.comparison, estimates.sound.query("states != ''").itertuples())
    )
    yield from (f"For {words.counted(n, noun)}, {said}." for said, n in compared.most_common())


def _predictions(estimates: Estimates, stored: Stored) -> Iterator[str]:
    for name, hits in stored.predicted.items():
        among = words.counted(len(hits), estimates.noun)
        yield (
            f"The {words.statistic(name)} was measured but not fitted, so it tests the model. It"
            f" lies in the 90% prediction for {sum(hits):,} of {among}."
        )


def _fit_caveats(estimates: Estimates) -> Iterator[str]:
    fits = estimates.fits
    if fits["sound"].any():
        yield (
            "A match does not prove the mechanism: a flexible model can match a few statistics in"
            " many ways."
        )
    if (fits["check"] == "fails").any():
        yield (
            f"A fit fails if any statistic has p < {FAILS_BELOW:g}, which can happen by chance to a"
            " few in a hundred. Else look for pooled conditions or time points (--group), mixed"
            " cell types, or counts that are not proportional to a given cell size."
        )
    if (fits["fitted"] & ~fits["sound"]).any():
        yield "Fits that fail or fall short are marked below, and are left out of these findings."


def _belief(estimates: Estimates, settings: dict[str, Any]) -> Finding:
    numbers = estimates.numbers
    free = numbers[numbers["sound"] & (numbers["verdict"] != FIXED)]
    counts = (free["verdict"] == DETERMINED).groupby(free["quantity"], observed=True).sum()
    often = counts > len(estimates.sound) / 2
    openings = ("Determined", "Not determined, or only bounded")
    if len(estimates.sound) > 1:
        openings = (f"Determined for most {estimates.noun}s", "For fewer, or for none")
    answers = [
        _about([opening], words.together(chosen))
        for opening, wanted in zip(openings, (True, False), strict=True)
        if (chosen := [name for name in words.MAIN if often.get(name) == wanted])
    ]
    caveats = [
        "A quantity is determined when its 90% interval is at most half as wide as its prior's, on"
        " the log scale for rates. That can still be wide. Others are never given as estimates."
        " CV is the coefficient of variation between cells."
    ]
    if settings["preset"] == "paper":
        caveats.append(
            "The paper's priors suit only its E. coli genes, and its intervals reflect a fixed"
            " tolerance, whatever the number of cells."
        )
    if estimates.noun == "fit":
        caveats.append("Intervals do not test whether groups differ: cellnoise compare does.")
    return Finding("Which numbers can be believed?", answers, caveats)


def tallies(estimates: Estimates) -> list[dict[str, Any]]:
    """For each quantity, for how many sound fits it is determined, bounded or neither."""
    found = []
    for name in words.MAIN:
        if not len(rows := estimates.across(name)):
            continue
        counts = Counter(rows["verdict"])
        found.append(
            {
                "quantity": name,
                "label": words.label(name),
                "determined": counts[DETERMINED],
                "bounded": counts[AT_MOST] + counts[AT_LEAST],
                "undetermined": counts[UNDETERMINED],
                "value": "fixed" if counts[FIXED] == len(rows) else typical(rows),
            }
        )
    return found
