"""The claims on somebody else's estimator."""

import re
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import sem

from rcls import RCLS
from simulations import Runner, draw_sample
from simulations.exact.population import population
from simulations.fitter import Fitter
from simulations.models import QUADRATIC_EDGES, UNEVEN
from simulations.models.mirrored import mirrored
from simulations.models.random import partitioned
from simulations.summaries import Estimate, correlation
from simulations.user.estimators import as_estimator
from simulations.user.failures import REFUSAL, kind_of
from simulations.user.files import ROOT
from tests import gallery
from tests.commands import rcls
from theory import check
from theory.checking import select
from theory.claim import evaluate
from theory.claims.tools.eligible import with_matrices
from theory.claims.tools.mirrors import _doubtful
from theory.evidence import Evidence, Finding, at_most
from theory.kit import At
from theory.kit.draws import Choice
from theory.needs import offers
from theory.verdicts import Look

RUNNER = Runner(jobs=1)
UNEVEN_ON_EDGES = partitioned(UNEVEN, QUADRATIC_EDGES)


def look_at(estimator, **options):
    return Look(RUNNER, estimator=as_estimator(estimator), **options)


def results(estimator, *patterns, **options):
    """As `check` gives them, without its comparison with RCLS."""
    look = look_at(estimator, **options)
    claims = (claim.about(look.estimator.name) for claim in select(patterns))
    return {claim.id.removeprefix("rcls."): evaluate(claim, look, 16) for claim in claims}


def verdicts(found):
    return {id: result.verdict for id, result in found.items()}


class FaintlyLeaning(RCLS):
    def candidate(self, slices):
        M = super().candidate(slices)
        return M + 0.001 * np.trace(M) * np.ones_like(M) / len(M)


class LeaningLessAndLess(RCLS):
    def candidate(self, slices):
        M, weight = super().candidate(slices), 0.1 + 20 / np.sqrt(slices.count.sum())
        return M + weight * np.trace(M) * np.ones_like(M) / len(M)


class LeaningForAWhile(RCLS):
    def candidate(self, slices):
        M, weight = super().candidate(slices), 5 / np.sqrt(slices.count.sum())
        return M + weight * np.trace(M) * np.ones_like(M) / len(M)


class LeaningInTwoDirections(RCLS):
    def candidate(self, slices):
        M = super().candidate(slices)
        return M + (self.n_components_ > 1) * np.trace(M) * np.ones_like(M) / len(M)


class WithATypo(RCLS):
    @property
    def proxy_(self):
        return self.proxy_terms().sum


class WithCovariances(RCLS):
    def candidate(self, slices):
        return super().candidate(slices) + (slices.cross.T * slices.weight) @ slices.cross


class Summed(RCLS):
    def candidate(self, slices):
        return slices.count.sum() * super().candidate(slices)


class Thresholded(RCLS):
    def fit(self, X, y):
        super().fit(X, y).components_[abs(self.components_) < 0.25] = 0
        return self


class TurnedSave(gallery.Save):
    """Its whitening has the sample's principal axes, which are arbitrary for isotropic X."""

    def fit(self, X, y):
        values, axes = np.linalg.eigh(np.cov(X.T, ddof=0))
        self.whitening_ = axes / np.sqrt(values)
        Z = (X - X.mean(axis=0)) @ self.whitening_
        gaps = [(len(g), np.eye(len(axes)) - np.cov(Z[g].T, ddof=0)) for g in gallery.slices(y)]
        self.candidate_matrix_ = sum(n / len(y) * G @ G for n, G in gaps)
        leading = gallery.top(self.candidate_matrix_, self.n_components)
        self.components_ = (self.whitening_ @ leading).T
        return self


def test_a_mirrored_sample_ties_nothing_off_the_index_to_it_or_to_y():
    sample = draw_sample(mirrored(UNEVEN_ON_EDGES), 4000, 0)
    z, w = np.split(sample.X, [2], axis=1)
    np.testing.assert_allclose(w.T @ np.c_[z, z**2, np.exp(sample.y / 9)] / 4000, 0, atol=1e-13)
    np.testing.assert_allclose(np.cov(sample.X.T), np.eye(4), atol=0.1)
    assert np.std(sample.y - UNEVEN.link(z)) == pytest.approx(UNEVEN.sigma, rel=0.05)


def test_a_population_matrix_from_a_mirrored_sample_is_that_of_quadrature():
    looks = (Look(Runner(seed, jobs=1), estimator=as_estimator("rcls")) for seed in range(16))
    choices = (with_matrices(look, Choice([At(UNEVEN_ON_EDGES)]), 4000) for look in looks)
    errors = np.array([choice.points[0].model.matrix for choice in choices])
    errors -= population(UNEVEN, QUADRATIC_EDGES).matrix
    assert np.all(abs(errors.mean(axis=0)) <= 4 * sem(errors) + 1e-12)
    assert sem(errors).max() < 0.01


def test_a_candidate_matrix_does_not_turn_with_its_whitening():
    sample = draw_sample(UNEVEN_ON_EDGES, 2000, 0)
    turned, ours = (Fitter(as_estimator(one)).fit(sample).candidate for one in (TurnedSave, "save"))
    np.testing.assert_allclose(turned.matrix, ours.matrix, atol=0.01)


@pytest.mark.parametrize(
    ("estimator", "offered", "lacking"),
    [
        ("rcls", ["slopes", "fixed slices", "matrix", "limit", "eigenvectors", "proxy"], []),
        ("phd", ["matrix", "limit"], ["slopes", "proxy"]),
        (gallery.sir, ["basis"], ["slopes", "matrix", "proxy"]),
        (WithCovariances, ["slopes", "matrix", "eigenvectors"], ["proxy"]),
        (LeaningInTwoDirections, ["matrix"], ["proxy"]),
        (WithATypo, ["proxy"], []),
        (Summed, ["matrix"], ["limit"]),
        (Thresholded, ["slopes"], ["matrix", "proxy"]),
        (gallery.SkipsAnEigenvector, ["matrix"], ["eigenvectors"]),
    ],
)
def test_what_an_estimator_offers_is_found_from_its_fits(estimator, offered, lacking):
    look = look_at(estimator)
    assert [need for need in [*offered, *lacking] if offers(look, need)] == offered


def test_a_claim_that_does_not_apply_says_what_to_add():
    found = results(gallery.sir, "proposition-3.exact", "weyl.fits", "proxy.bounded", "lemma-18")
    assert set(verdicts(found).values()) == {"not_applicable"}
    for result, word in zip(
        found.values(), ["slopes_", "candidate_matrix_", "proxy_", "no estimator"], strict=True
    ):
        assert word in result.message


@pytest.mark.monte_carlo
def test_a_faint_lean_violates_the_image_but_not_the_slopes_nor_its_own_bounds():
    found = results(FaintlyLeaning, "proposition-3.ex*", "*.fits")
    assert verdicts(found) == {
        "proposition-3.exhaustive": "violated",
        "proposition-3.exact": "holds",
        "weyl.fits": "holds",
        "davis-kahan.fits": "holds",
    }
    assert "not the distance to the index space" in found["davis-kahan.fits"].check.experiment


@pytest.mark.monte_carlo
@pytest.mark.parametrize(
    ("variant", "verdict"),
    [
        (LeaningLessAndLess, "inconclusive"),
        (LeaningForAWhile, "holds"),
        (LeaningInTwoDirections, "violated"),
    ],
)
def test_a_lean_hides_neither_behind_one_that_fades_nor_by_its_size(variant, verdict):
    (result,) = results(variant, "proposition-3.exhaustive").values()
    assert result.verdict == verdict


@pytest.mark.parametrize(
    ("step", "answer", "words"),
    [
        ("slope", np.ones(4), r"slope must return an array of shape \(3,\)"),
        ("slope", None, "slope returned None"),
        ("solve", np.full((5, 3), np.nan), "solve returned None, NaN"),
        ("candidate", np.ones((5, 3)), r"shape \(3, 3\), not \(5, 3\)"),
        ("candidate", np.tri(3), "symmetric"),
    ],
)
def test_a_wrong_override_is_named_and_is_no_refusal(step, answer, words, rng):
    variant, X = type("Mine", (RCLS,), {step: lambda *_: answer}), rng.normal(size=(500, 3))
    with pytest.raises(ValueError, match=words) as caught:
        variant(1, 5).fit(X, X[:, 0])
    assert kind_of(caught.value) != REFUSAL


def test_every_model_whose_share_falls_slowly_is_run_again():
    slopes = {"noisy": 0.8, "fast": -0.5, "flat": 0.0}
    findings = [
        Finding("", Estimate(s), at_most(-0.1), where={"model": m}) for m, s in slopes.items()
    ]
    points = [At(replace(UNEVEN, name=name)) for name in slopes]
    assert [model.name for model in _doubtful(Evidence(findings), points)] == ["noisy", "flat"]


def test_a_constant_proxy_follows_nothing(rng):
    assert correlation(rng.normal(size=(9, 7)), np.full((9, 7), 0.3)).value == 0


@pytest.mark.monte_carlo
def test_a_right_variant_is_granted_what_is_true_of_it():
    found = results(WithCovariances, "proposition-3.ex*", "rate.theorem-6")
    assert set(verdicts(found).values()) == {"holds"}


@pytest.mark.monte_carlo
def test_a_function_gets_the_rates_and_the_regressor_stands_beside_that_on_the_true_space():
    def tilted(X, y, d):
        B = gallery.sir(X, y, d)
        return B + 0.15 * np.roll(B, 1, axis=0)

    assert set(verdicts(results(gallery.sir, "rate.corollary-8.in-n")).values()) == {"holds"}
    (result,) = results(tilted, "piecewise-polynomial.end-to-end").values()
    assert result.verdict == "violated"
    own, true, ratio = (row[-1].value for row in result.outcome.evidence.tables[0].rows)
    assert true < -0.7 < own
    assert ratio == pytest.approx(own - true)


@pytest.mark.monte_carlo
@pytest.mark.parametrize(
    ("estimator", "id", "verdict"),
    [
        (lambda X, y, d: np.eye(X.shape[1], d), "piecewise-polynomial.end-to-end", "violated"),
        (gallery.whitening_not_undone, "rate.correlated", "violated"),
        ("phd", "rate.in-d", "not_applicable"),
    ],
)
def test_blindness_to_some_models_is_no_fault_but_excuses_none(estimator, id, verdict):
    assert results(estimator, id)[id].verdict == verdict


@pytest.mark.monte_carlo
def test_an_error_that_starts_near_its_ceiling_is_no_slow_rate():
    def on_a_twelfth(X, y, d):
        return gallery.sir(X[::12], y[::12], d)

    assert verdicts(results(on_a_twelfth, "rate.correlated")) == {"rate.correlated": "holds"}


def test_a_single_index_method_is_spared_the_other_models():
    (result,) = results(gallery.least_squares, "knn.end-to-end", single_index=True).values()
    assert (result.verdict, "single-index" in result.message) == ("not_applicable", True)


def test_claims_that_take_no_estimator_are_refused_one():
    closed = [replace(claim, needs=()) for claim in select(["weyl"])]
    with pytest.raises(ValueError, match="None of these claims takes another estimator"):
        check(estimator="sir", claims=closed)


@pytest.mark.monte_carlo
def test_the_manual_takes_a_variant_to_a_page_that_opens_on_its_losses(tmp_path, elsewhere):
    manual = (ROOT / "docs/variants.md").read_text("utf-8")
    (tmp_path / "mine.py").write_text(re.search(r"```python\n(.*?)```", manual, re.S)[1], "utf-8")
    shown = rcls("check weyl.fits --estimator mine.py:Enriched --jobs 1 --out run")
    page = (tmp_path / "run/index.html").read_text("utf-8")
    for text in shown, page:
        assert re.search(r"Enriched is worse on \d+, with up to [\d.]+ times the error", text)
        assert "All as expected" not in text
    assert re.search('<section id="(.*?)"', page)[1] == "beside-rcls"
    assert rcls("report run") == shown
