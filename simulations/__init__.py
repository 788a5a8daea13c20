"""Models with a known truth, their population values, and a seeded Monte Carlo runner."""

from simulations.execution.runner import Runner
from simulations.models.designs import Ball, Cube, Gaussian, StudentT
from simulations.models.model import Model, Sample
from simulations.study import Study, draw_sample

__all__ = [
    "Ball",
    "Cube",
    "Gaussian",
    "Model",
    "Runner",
    "Sample",
    "StudentT",
    "Study",
    "draw_sample",
]
