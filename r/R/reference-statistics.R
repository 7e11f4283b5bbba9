# The reference implementation: the statistics of one measure in one analysis.
#
# `x` and `y` are matrices with a row for each cluster and a column for each condition. `kind` is
# each condition's perturbation, and NA marks a missing cell. `drawn` lists the clusters of each
# bootstrap draw. A statistic is a list of per-cluster `contributions`, and what its interval needs.

# Neighbours that differ only by rounding take the smallest value of their chain.
chain_ties <- function(values, absolute_gap = 0) {
  sorted <- sort(unique(as.vector(values)))
  larger <- pmax(abs(utils::head(sorted, -1)), abs(sorted[-1]))
  starts <- c(TRUE, diff(sorted) > pmax(1e-9 * larger, absolute_gap))
  values[] <- sorted[starts][cumsum(starts)][match(values, sorted)]
  values
}

is_constant <- function(values) length(unique(values[!is.na(values)])) < 2

sum_of_squares <- function(y) if (is_constant(y)) 0 else sum(centred(y)^2, na.rm = TRUE)

# isoreg() puts equal x in falling order of y, so they end up sharing one value.
isotonic_fit <- function(x, y) {
  ordered <- order(x, -y, method = "radix", na.last = NA)
  fitted <- rep(NA_real_, length(y))
  if (length(ordered)) fitted[ordered] <- stats::isoreg(y[ordered])$yf
  fitted
}

# Each cluster's predictions from the curve that the other clusters give.
held_out_fit <- function(x, y) {
  for_cluster <- function(cluster) {
    ordered <- order(x[-cluster, ], na.last = NA)
    known <- x[-cluster, ][ordered]
    curve <- isotonic_fit(known, y[-cluster, ][ordered])
    curve[pmax(findInterval(x[cluster, ], known), 1)]
  }
  do.call(rbind, lapply(seq_len(nrow(x)), for_cluster))
}

# Squared residuals from one curve for each value of `kind`.
squared_residuals <- function(x, y, kind, fit) {
  squares <- y
  for (columns in split(seq_along(kind), kind)) {
    own <- y[, columns, drop = FALSE]
    squares[, columns] <- (own - fit(x[, columns, drop = FALSE], own))^2
  }
  replace(squares, is.na(y), 0)
}

ag_shares <- function(x, y, kind, fit = isotonic_fit) {
  pooled <- squared_residuals(x, y, rep(1, length(kind)), fit)
  separate <- squared_residuals(x, y, kind, fit)
  structure((pooled - separate) / sum_of_squares(y), pooled = pooled)
}

alignment_statistics <- function(x, y, kind, drawn) {
  drawn_ag <- vapply(drawn, function(rows) {
    own <- y[rows, , drop = FALSE]
    if (is_constant(own)) NA_real_ else sum(ag_shares(x[rows, , drop = FALSE], centred(own), kind))
  }, 0)
  y <- centred(y)
  shares <- ag_shares(x, y, kind)
  held_out <- ag_shares(x, y, kind, held_out_fit)
  for_each <- function(of_cluster) vapply(seq_len(nrow(y)), of_cluster, 0)
  baseline <- for_each(function(c) sum((y[c, ] - mean(y[-c, ], na.rm = TRUE))^2, na.rm = TRUE))
  others <- for_each(function(c) sum_of_squares(y[-c, ]))
  gain <- baseline - rowSums(attr(held_out, "pooled"))
  list(
    ag = list(
      contributions = rowSums(shares), draws = drawn_ag,
      by_perturbation = tapply(colSums(shares), kind, sum)
    ),
    ag_corrected = list(
      contributions = rowSums(shares + 2 * held_out) / 3, sums = c(sum(shares), sum(held_out)),
      inflation = ifelse(others > 0, sum_of_squares(y) / others, NA), single = TRUE
    ),
    r2_holdout = list(contributions = gain / sum(baseline), shares = baseline / sum(baseline))
  )
}

# isoreg() works on cumulative sums, which lose digits far from 0.
centred <- function(y) y - mean(y, na.rm = TRUE)

ordering_statistic <- function(x, y, kind, drawn) {
  pairs <- which(outer(kind, kind, "<"), arr.ind = TRUE)
  direction <- function(harm) {
    sign(harm[, pairs[, 1], drop = FALSE] - harm[, pairs[, 2], drop = FALSE])
  }
  scores <- (1 + direction(x) * direction(y)) / 2
  by_cluster <- rowMeans(scores, na.rm = TRUE)
  kinds <- utils::combn(max(kind), 2)
  by_pair <- apply(kinds, 2, function(two) {
    own <- scores[, kind[pairs[, 1]] == two[1] & kind[pairs[, 2]] == two[2]]
    own <- own[!is.na(own)]
    c(mean(own), sum(own == 1), sum(own == 0), sum(own == 0.5))
  })
  list(
    contributions = by_cluster / nrow(x),
    draws = vapply(drawn, function(rows) mean(by_cluster[rows]), 0),
    by_pair = t(by_pair)
  )
}

# With constant task harm, only OC is available.
measure_statistics <- function(x, y, kind, drawn) {
  oc <- list(oc = ordering_statistic(x, y, kind, drawn))
  if (is_constant(y)) oc else c(oc, alignment_statistics(x, y, kind, drawn))
}
