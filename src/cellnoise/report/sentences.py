"""What one fit says, as clauses that the findings and the gene's own sentence share."""

from typing import Any

from cellnoise.report import words
from cellnoise.report.estimates import AT_LEAST, AT_MOST, DETERMINED, FIXED, Rows, spell
from cellnoise.report.sources import Source

_STATED = (DETERMINED, AT_MOST, AT_LEAST, FIXED)


def bursts(fit: Any, rows: Rows) -> str:
    if "burst_size" not in rows:
        return "transcription was taken to be constant, without bursts"
    if fit.bursting == "not shown":
        return "the counts show no bursting beyond Poisson noise"
    pair = {
        name: rows[f"burst_{name}"] for name in ("frequency", "size") if f"burst_{name}" in rows
    }
    if all(row.verdict not in _STATED for row in pair.values()):
        return "the data determine neither burst frequency nor burst size"
    return " and ".join(f"burst {name} is {spell(row)}" for name, row in pair.items())


def extrinsic(fit: Any, rows: Rows) -> str:
    """Empty for a model with neither extrinsic noise nor cell size."""
    stated, unknown = [], []
    for species, spelled in words.SPECIES.items() if "extrinsic" in fit.model else ():
        if (row := rows.get(f"{species}_extrinsic_fraction")) is None or row.verdict == FIXED:
            continue
        if row.verdict in _STATED:
            stated.append(f"{spell(row)} of {spelled} variance")
        else:
            unknown.append(spelled)
    clauses = [f"extrinsic noise makes up {words.listed(stated)}"] if stated else []
    if unknown:
        clauses.append(f"the extrinsic part of {words.listed(unknown)} variance is not determined")
    if (row := rows.get("mrna_size_fraction")) is not None and row.verdict in _STATED:
        clauses.append(f"measured cell size explains {spell(row)} of mRNA variance")
    return "; ".join(clauses)


def source(found: list[Source]) -> str:
    return "; ".join(
        f"with {words.number(each.probability, percent=True).replace('100', '>99')} probability,"
        f" {each.clause}"
        for each in found
    )


def comparison(fit: Any) -> str:
    """Empty unless models were compared."""
    if not fit.states:
        return ""
    states = {"one": "favours one promoter state", "two": "favours two promoter states"}
    noise = {"yes": "favours extrinsic noise", "no": "favours no extrinsic noise"}
    return (
        f"the evidence {states.get(fit.states, 'cannot tell one promoter state from two')}, and"
        f" {noise.get(fit.extrinsic, 'cannot tell whether there is extrinsic noise')}"
    )


def trouble(fit: Any) -> str:
    """Why this fit's numbers are not findings, or empty."""
    if fit.status != "ok":
        what = f"the gene {words.STATUSES.get(fit.status, fit.status)}"
        what = "the fit fell short of its target" if fit.fitted else what
        return f"{what} ({fit.reason})" if fit.reason else what
    if fit.check == "fails":
        chance = "< 0.001" if fit.check_p < 0.001 else f"= {words.number(fit.check_p)}"
        missed = words.statistic(fit.check_statistic)
        return f"the model does not reproduce the {missed} (posterior predictive p {chance})"
    return ""


def for_paper(fit: Any, rows: Rows, found: list[Source], capture: float) -> str:
    """One sentence that can stand alone."""
    if not fit.sound:
        return f"For {fit.title}, {trouble(fit)}, so no estimates are reported."
    cells = f"{fit.cells:,.0f} cells" if fit.cells > 0 else ""
    model = f"{fit.model.removesuffix('+extrinsic')} model"
    model += " with extrinsic noise" if "extrinsic" in fit.model else ""
    clauses = [bursts(fit, rows), extrinsic(fit, rows), source(found), comparison(fit)]
    terms = "values are posterior medians with 90% credible intervals"
    if "burst_size" in rows and "mrna" in fit.species:
        terms += f", for a capture efficiency of {100 * capture:g}%"
    said = "; ".join(filter(None, clauses))
    if any(map(str.isdigit, said)):
        said += f"; {terms}"
    return f"For {fit.gene} ({'; '.join(filter(None, [fit.group, cells, model]))}), {said}."
