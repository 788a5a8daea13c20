"""The claims of Klock, Lanteri and Vigogna (2021)."""
