"""Models with a known truth, their population values, and a seeded Monte Carlo runner."""

from simulations.designs import Ball, Cube, Gaussian, StudentT
from simulations.models import Model, Sample
from simulations.runner import Runner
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
