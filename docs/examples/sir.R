# Sliced inverse regression in base R.
my_sir <- function(X, y, d, n_slices = 10) {
  deviations <- apply(X, 2, sd)
  root <- solve(chol(cor(X))) / deviations
  Z <- scale(X, scale = FALSE) %*% root
  slice <- findInterval(y, quantile(y, 1:(n_slices - 1) / n_slices), left.open = TRUE)
  sums <- rowsum(Z, slice) / sqrt(as.vector(table(slice)))
  root %*% svd(sums, nv = d)$v
}
