# R's packages dr and MAVE, with their default settings.
from_dr <- function(X, y, d, method = "sir") {
  library(dr)
  dr(y ~ X, method = method)$evectors[, 1:d]
}

from_mave <- function(X, y, d, method = "meanMAVE") {
  coef(MAVE::mave.compute(X, y, method = method), d)
}
