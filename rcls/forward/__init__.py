"""Methods that regress y on the reduced predictors, and so need no linearity condition."""
