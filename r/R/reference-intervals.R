# The reference implementation: the intervals of shares, errors and gains.

no_interval <- c(NA_real_, NA_real_)

# `k` hits of `n` in each cluster. `weight` is 1 over the number of classes that are averaged.
smoothed_share <- function(k, n, weight = 1) {
  m <- sum(n^2) / sum(n)
  total <- sum(n) + weight * m
  p <- (sum(k) + weight * m / 2) / total
  c(p = p, v = (sum((k - p * n)^2) + weight * m^2 * (p^2 + (1 - p)^2) / 2) / total^2)
}

beta_interval <- function(p, v, estimate) {
  size <- max(p * (1 - p) / v - 1, 1 / 2)
  range(stats::qbeta(c(0.025, 0.975), p * size, (1 - p) * size), estimate)
}

share_interval <- function(k, n, estimate) {
  if (sum(n > 0) < 2) {
    return(no_interval)
  }
  smoothed <- smoothed_share(k[n > 0], n[n > 0])
  beta_interval(smoothed[["p"]], smoothed[["v"]], estimate)
}

# `hits` and `sizes` have a column for each class.
balanced_interval <- function(hits, sizes, estimate) {
  classes <- ncol(sizes)
  each <- sapply(seq_len(classes), function(j) smoothed_share(hits[, j], sizes[, j], 1 / classes))
  clusters <- colSums(sizes > 0)
  variance <- sum(each["v", ] * clusters / pmax(clusters - 1, 1)) / classes^2
  beta_interval(mean(each["p", ]), variance, estimate)
}

# The estimate and its interval. `figure(kept)` computes it from the clusters that are kept.
jackknifed <- function(figure, clusters, on_log_scale = FALSE) {
  estimate <- figure(seq_len(clusters))
  to_scale <- if (on_log_scale) log else identity
  without <- to_scale(vapply(seq_len(clusters), function(c) figure(-c), 0))
  variance <- (1 + on_log_scale) * (clusters - 1) / clusters * sum((without - mean(without))^2)
  ends <- to_scale(estimate) + c(-1, 1) * stats::qt(0.975, clusters - 1) * sqrt(variance)
  if (on_log_scale) ends <- exp(ends)
  c(estimate, if (all(is.finite(ends))) ends else no_interval)
}

# From each cluster's mean score.
error_of <- function(scores, regression) mean(scores)^if (regression) 1 / 2 else 1

error_estimate <- function(scores, regression) {
  if (regression) {
    jackknifed(function(kept) error_of(scores[kept], TRUE), length(scores), on_log_scale = TRUE)
  } else {
    c(mean(scores), share_interval(scores, rep(1, length(scores)), mean(scores)))
  }
}

gain_estimate <- function(before, after, regression) {
  gain <- function(kept) error_of(before[kept], regression) - error_of(after[kept], regression)
  jackknifed(gain, length(before))
}
