"""The words on what an estimator gains and loses beside RCLS, with which its report opens."""

from dataclasses import replace

from reports.render.formatting import number
from reports.views.plan import Section, section
from theory.evidence import Summary


def describe(summary: Summary) -> Section:
    """The headline has the worst loss and the best gain."""
    facts = summary.facts
    outcomes, ratios = facts["outcomes"], facts["ratios"]  # the ratios rise

    def models(outcome: str) -> list[str]:
        return [name for name in {**ratios, **outcomes} if outcomes[name] == outcome]

    def extreme(name: str) -> str:
        ratio = max(ratios[name], 0.001)  # an exact fit has none
        return f"{'under ' * (ratios[name] < ratio)}{number(ratio, 2)} times the error on {name}"

    worse, better, parts = models("worse"), models("better"), []
    parts += [f"is worse on {len(worse)}, with up to {extreme(worse[-1])}"] if worse else []
    parts += (
        [f"is better on {len(better)}, with as little as {extreme(better[0])}"] if better else []
    )
    if alike := models("no clear difference"):
        parts.append(f"does not clearly differ on {len(alike)}")
    for outcome, words in [
        ("both are blind", "is as blind on"),
        ("refused", "refuses"),
        ("failed", "fails on"),
    ]:
        parts += [f"{words} {len(models(outcome))}"] if models(outcome) else []
    headline = (
        f"Beside RCLS on {len(outcomes)} models at N = {facts['n']:,}, {facts['name']} "
        f"{'; '.join(parts)}."
    )
    text = (
        "Its mean error ‖P̂ - P‖ over that of RCLS with its defaults, on the same draws. The "
        "intervals hold together with 95%. Models on which both miss a direction are not drawn. "
        "Unless a model is called correlated, its index lies on coordinate axes, which favours "
        "sparse methods. A variant with an automatic J chooses its own, so a loss may be that "
        "choice's: try a fixed n_slices. This is information, and no verdict."
    )
    return replace(section(summary, "What it gains and loses", text), headline=headline)
