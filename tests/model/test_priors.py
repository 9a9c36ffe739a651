import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from cellnoise.errors import InputError
from cellnoise.model.priors import DEFAULT_PRIORS, PRESET_PRIORS, Prior, read_priors

CHANCES = np.linspace(0.01, 0.99, 15)
FORMS = [
    ("{uniform = [1, 3]}", {"uniform": (1, 3)}, stats.uniform(1, 2)),
    ("{LogUniform = [0.1, 10]}", {"loguniform": np.array([0.1, 10])}, stats.loguniform(0.1, 10)),
    ("{exponential = 2}", {"exponential": 2}, stats.expon(scale=2)),
    ("{normal = [5, 0.5]}", {"normal": [5, 0.5]}, stats.norm(5, 0.5)),
    ("{lognormal = [5, 0.5]}", {"lognormal": [5, 0.5]}, stats.lognorm(0.5, scale=5)),
    ("{gamma = {a = 2, scale = 3}}", {"gamma": {"scale": 3, "a": 2}}, stats.gamma(2, 0, 3)),
]


@pytest.fixture
def from_toml(tmp_path):
    def read(text, preset="default"):
        (tmp_path / "priors.toml").write_text(text, encoding="utf-8")
        return read_priors(tmp_path / "priors.toml", preset)

    return read


@pytest.mark.parametrize(("toml", "mapping", "law"), FORMS)
def test_toml_dictionaries_and_scipy_give_the_same_law(from_toml, toml, mapping, law):
    written = from_toml(f"k_1 = {toml}")["k_1"]
    assert written == read_priors({"k_1": mapping}, "default")["k_1"]
    for prior in written, read_priors({"k_1": law}, "default")["k_1"]:
        sent = pickle.loads(pickle.dumps(prior))
        np.testing.assert_allclose(sent.quantile(CHANCES), law.ppf(CHANCES))
        if form := prior.closed_form():
            low, high, constant, power, rate = form
            x = law.ppf(CHANCES)
            np.testing.assert_allclose((low, high), law.support())
            np.testing.assert_allclose(constant + power * np.log(x) - rate * x, law.logpdf(x))
        else:
            np.testing.assert_allclose(prior.scipy_law.cdf(law.ppf(CHANCES)), CHANCES)


@pytest.mark.parametrize("law", [stats.uniform(), stats.uniform(0.5), stats.uniform(scale=2)])
def test_scipy_laws_may_leave_out_their_defaults(law):
    prior = read_priors({"k_1": law}, "default")["k_1"]
    np.testing.assert_allclose(prior.quantile(CHANCES), law.ppf(CHANCES))


def test_a_file_may_have_a_byte_order_mark_a_heading_and_sections(from_toml):
    text = "\ufeff[priors]\nK_0 = 0\n[priors.k_off]\nloguniform = [1, 10]\nrelative = true\n"
    priors = from_toml(text)
    assert priors == {"k_0": Prior("fixed", (0,)), "k_off": Prior("loguniform", (1, 10), True)}
    assert str(priors["k_off"]) == "loguniform(1.0, 10.0) × d_1"


@pytest.mark.parametrize("preset", PRESET_PRIORS)
def test_a_preset_is_usable_as_input(preset):
    assert read_priors(PRESET_PRIORS[preset], preset) == PRESET_PRIORS[preset]
    assert read_priors(None, preset) == {}


def test_the_default_priors_are_the_documented_ones():
    ratios = {"k_on": (-3, 2), "k_off": (-3, 3), "k_1": (-2, 5), "k_2": (-2, 5), "d_2": (-3, 1)}
    for name, powers in ratios.items():
        assert DEFAULT_PRIORS[name].relative
        np.testing.assert_allclose(np.log10(DEFAULT_PRIORS[name].quantile(np.r_[0, 1])), powers)
    assert DEFAULT_PRIORS["eta_k_1"].quantile(np.array(0.5)) == pytest.approx(0.2 * np.log(2))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("k_1 = ", "Cannot read the priors"),
        ("priors = 3", "priors"),
        ("k_onn = 1", "Did you mean 'k_on'"),
        ("k_r = 0.5", "parameter of the default preset"),
        ("k_1 = 0", "k_1 .* cannot be 0"),
        ("k_0 = 2", "k_0 .* cannot be 2"),
        ("k_1 = nan", "finite"),
        ("k_1 = 'wide'", "give a number"),
        ("k_1 = [1, 2]", "give a number"),
        ("k_1 = {uniform = [1, 2], normal = [1, 2]}", "one law"),
        ("k_1 = {uniform = [2, 1]}", r"uniform takes \[low, high\]"),
        ("k_1 = {loguniform = [0, 1]}", "above zero"),
        ("k_1 = {normal = [1, 0]}", "normal takes"),
        ("k_1 = {loguniforn = [1, 2]}", "Did you mean 'loguniform'"),
        ("k_1 = {gamma = [1, 2]}", "by name"),
        ("k_1 = {gamma = {shape = 2}}", "k_1 is unusable"),
        ("k_1 = {gamma = {a = -2}}", "k_1 is unusable"),
        ("k_1 = {normal = [-5, 1]}", "most of it lies outside"),
        ("k_0 = {uniform = [0, 1], relative = true}", "relative"),
        ("d_1 = {uniform = [0, 1], relative = true}", "relative"),
    ],
)
def test_an_unusable_file_says_why(from_toml, text, message):
    with pytest.raises(InputError, match=message):
        from_toml(text)


@pytest.mark.parametrize("given", ["missing.toml", [1], {"k_1": stats.poisson(3)}])
def test_other_unusable_input(given):
    with pytest.raises(InputError, match="prior"):
        read_priors(given, "default")


NUMBERS = st.floats() | st.sampled_from([0, 0.5, 1, 2])
FAMILIES = st.sampled_from(["fixed", "uniform", "loguniform", "exponential", "normal", "lognormal"])


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@given(st.sampled_from(sorted(DEFAULT_PRIORS)), FAMILIES, st.lists(NUMBERS, max_size=3))
def test_any_numbers_give_a_law_or_a_message(name, family, numbers):
    try:
        prior = read_priors({name: {family: numbers}}, "default")[name]
    except InputError as error:
        assert name in str(error)
    else:
        assert family == "fixed" or (np.diff(prior.quantile(CHANCES)) >= 0).all()
