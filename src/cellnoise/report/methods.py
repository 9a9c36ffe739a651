"""A methods paragraph that says what this run did, and nothing that it did not."""

from collections.abc import Iterator
from typing import Any

from cellnoise.analysis.conventions import BAYES_FACTOR, FAILS_BELOW
from cellnoise.inference.settings import TOLERANCE, target_ess
from cellnoise.model.priors import PRESET_PRIORS
from cellnoise.report import words
from cellnoise.report.estimates import Estimates
from cellnoise.runs.provenance import Provenance

_PAPER = "Lenive, Kirk and Stumpf"
_MODELS = {
    "one-state": "a model of constant transcription",
    "two-state": "the two-state model of gene expression",
}


def methods(estimates: Estimates, provenance: Provenance) -> str:
    opening = (
        f"Data from {provenance['input']} were analysed with cellnoise"
        f" {provenance['package_version']} (random seed {provenance['seed']})."
    )
    if not estimates.fits["fitted"].any():
        return f"{opening} No gene was fitted."
    settings = provenance["settings"]
    parts = [
        *_model(estimates, provenance),
        *_inference(estimates, settings),
        _priors(estimates, settings),
        *_reporting(estimates),
    ]
    return " ".join([opening, *parts])


def _model(estimates: Estimates, provenance: Provenance) -> Iterator[str]:
    fits, settings = estimates.fits.query("fitted"), provenance["settings"]
    quantities = set(estimates.numbers["quantity"].unique())
    two_states = fits["model"].str.contains("two-state").any()
    leak = f", {'with' if 'k_0' in quantities else 'without'} leaky transcription" * int(two_states)
    each = "Each gene" if len(fits) > 1 else "The gene"
    yield (
        f"{each} was fitted{' separately in each group' * (estimates.noun == 'fit')} with"
        f" {_MODELS['two-state' if two_states else 'one-state']}{leak}, assuming"
        f" {words.counted(settings['alleles'], 'allele')} per cell and that"
        f" {100 * settings['capture']:g}% of mRNAs are detected."
    )
    paper = settings["preset"] == "paper"
    if varied := [name for rate, name in words.RATE_NAMES.items() if f"eta_{rate}" in quantities]:
        law = "a normal distribution truncated at zero" if paper else "a lognormal distribution"
        yield (
            f"Extrinsic noise was modelled after {_PAPER} by drawing each cell's"
            f" rate{'s' * (len(varied) > 1)} of {words.listed(varied)} from {law}."
        )
    yield (
        "Cells were simulated from empty for five times the sum of the mRNA and protein lifetimes."
        if paper
        else "Cells were taken to be at steady state."
    )
    if any("depth is taken from" in note for note in provenance["notes"]):
        yield "Expected counts were scaled by each cell's sequencing depth, taken from all genes."
    elif "mrna_size_fraction" in quantities:
        yield "Transcription was scaled by each cell's measured size."
    if settings["maturation_time"]:
        yield f"The reporter matured in a mean time of {settings['maturation_time']:g} min."
    if (estimates.numbers["unit"] == "d_1").any():
        yield "Where no lifetime was measured, rates are relative to the mRNA decay rate d_1."


def _inference(estimates: Estimates, settings: dict[str, Any]) -> Iterator[str]:
    fits = estimates.fits.query("fitted")
    tolerance = settings["tolerance"] or TOLERANCE
    compared = f"a distance of at most {tolerance:g} between the logarithms of summary statistics"
    if settings["distance"] == "hellinger":
        compared = "the Hellinger distance between distributions, and a tolerance " + (
            f"of {tolerance:g}" if settings["tolerance"] else "set from sampling noise"
        )
    ways = {
        "likelihood": "from the exact likelihood of the mRNA counts",
        "moments": "by comparing the model's exact moments with the measured statistics, allowing"
        f" for sampling error and a systematic error of {100 * settings['systematic_error']:g}%",
        "abc": f"by approximate Bayesian computation with {compared}",
        "abc-smc": f"by the ABC-SMC algorithm of {_PAPER}, with {settings['particles']:,} particles"
        f" and {compared}",
    }
    for method, own in fits.groupby("method"):
        some = f" of {words.counted(len(own), estimates.noun)}" * (len(own) < len(fits))
        ess = target_ess(settings["ess"], (own["whole_matrix"] == 1).all())
        target = f", to a target effective sample size of {ess:,}" * (method != "abc-smc")
        yield f"Posteriors{some} were sampled {ways.get(method, f'by {method}')}{target}."
    if thinned := fits["thinning"].notna().sum():
        yield f"High counts were binomially thinned in {words.counted(thinned, estimates.noun)}."
    if chosen := settings["statistics"]:
        yield f"The statistics fitted were the {words.listed([*map(words.statistic, chosen)])}."
    if settings["model"] == "compare":
        yield (
            "One and two promoter states, each with and without extrinsic noise, were compared by"
            f" their marginal likelihoods, with a Bayes factor of {BAYES_FACTOR} taken as decisive."
            " Estimates are from the model that contains the others."
        )


def _priors(estimates: Estimates, settings: dict[str, Any]) -> str:
    present = set(estimates.numbers["quantity"].unique())
    laws = {name: str(law) for name, law in PRESET_PRIORS[settings["preset"]].items()}
    sharing: dict[str, list[str]] = {}
    for name, law in (laws | settings["priors"]).items():
        if name in present:
            spelled = law.replace("loguniform", "log-uniform").replace(
                "exponential(", "exponential(mean "
            )
            sharing.setdefault(spelled.replace(".0,", ",").replace(".0)", ")"), []).append(name)
    told = "; ".join(f"{words.listed(names)}, {law}" for law, names in sharing.items())
    return f"Priors, with times in minutes, were: {told}."


def _reporting(estimates: Estimates) -> Iterator[str]:
    quantities = estimates.numbers["quantity"].unique()
    if "burst_size" in quantities:
        yield "Burst frequency is k_on and burst size is k_1/k_off, for one allele."
    if any(name.endswith("extrinsic_fraction") for name in quantities):
        yield (
            "The extrinsic fraction is the variance, over cells' rates, of the expected count,"
            " divided by the total variance."
        )
    fits = estimates.fits
    reached = (fits["status"] == "ok").sum()
    yield (
        "Estimates are posterior medians with central 90% credible intervals, and are reported only"
        " where the interval is at most half as wide as the prior's (on the log scale for rates)."
        f" Of {words.counted(len(fits), estimates.noun)}, {reached:,} reached the target, and"
        f" {fits['sound'].sum():,} also passed a posterior predictive check (p ≥ {FAILS_BELOW:g}"
        " for each statistic)."
    )
