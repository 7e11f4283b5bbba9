# The reference implementation: the statistics of one measure in one analysis.
#
# `x` and `y` are matrices with a row for each cluster and a column for each condition. `kind` is
# each condition's perturbation. Each row of `drawn` lists the clusters of one bootstrap draw.
# A statistic is a list of per-cluster `contributions`, with `draws`, `shares` of the denominator,
# or both.

# Neighbours that differ only by rounding take the smallest value of their chain.
chain_ties <- function(values, absolute_gap = 0) {
  sorted <- sort(unique(as.vector(values)))
  larger <- pmax(abs(utils::head(sorted, -1)), abs(sorted[-1]))
  starts <- c(TRUE, diff(sorted) > pmax(1e-9 * larger, absolute_gap))
  values[] <- sorted[starts][cumsum(starts)][match(values, sorted)]
  values
}

is_constant <- function(values) min(values) == max(values)

# isoreg() puts equal x in falling order of y, so they end up sharing one value.
isotonic_fit <- function(x, y) {
  ordered <- order(x, -y, method = "radix")
  fitted <- numeric(length(y))
  fitted[ordered] <- stats::isoreg(y[ordered])$yf
  fitted
}

# Each cluster's predictions from the curve that the other clusters give.
held_out_fit <- function(x, y) {
  for_cluster <- function(cluster) {
    ordered <- order(x[-cluster, ])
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
  squares
}

ag_shares <- function(x, y, kind, fit = isotonic_fit) {
  pooled <- squared_residuals(x, y, rep(1, length(kind)), fit)
  separate <- squared_residuals(x, y, kind, fit)
  structure((pooled - separate) / sum((y - mean(y))^2), pooled = pooled)
}

alignment_statistics <- function(x, y, kind, drawn) {
  drawn_ag <- apply(drawn, 1, function(rows) {
    if (is_constant(y[rows, ])) NA_real_ else sum(ag_shares(x[rows, ], centred(y[rows, ]), kind))
  })
  y <- centred(y)
  shares <- ag_shares(x, y, kind)
  held_out <- ag_shares(x, y, kind, held_out_fit)
  baseline <- vapply(seq_len(nrow(y)), function(row) sum((y[row, ] - mean(y[-row, ]))^2), 0)
  gain <- baseline - rowSums(attr(held_out, "pooled"))
  list(
    ag = list(
      contributions = rowSums(shares), draws = drawn_ag,
      by_perturbation = tapply(colSums(shares), kind, sum)
    ),
    ag_corrected = list(
      contributions = rowSums(shares + held_out) / 2, shares = rowSums(y^2) / sum(y^2)
    ),
    r2_holdout = list(
      contributions = gain / sum(baseline), shares = baseline / sum(baseline),
      draws = apply(drawn, 1, function(rows) sum(gain[rows]) / sum(baseline[rows]))
    )
  )
}

# isoreg() works on cumulative sums, which lose digits far from 0.
centred <- function(y) y - mean(y)

ordering_statistic <- function(x, y, kind, drawn) {
  pairs <- which(outer(kind, kind, "<"), arr.ind = TRUE)
  direction <- function(harm) {
    sign(harm[, pairs[, 1], drop = FALSE] - harm[, pairs[, 2], drop = FALSE])
  }
  scores <- (1 + direction(x) * direction(y)) / 2
  by_cluster <- rowMeans(scores)
  kinds <- utils::combn(max(kind), 2)
  by_pair <- apply(kinds, 2, function(two) {
    own <- scores[, kind[pairs[, 1]] == two[1] & kind[pairs[, 2]] == two[2]]
    c(mean(own), sum(own == 1), sum(own == 0), sum(own == 0.5))
  })
  list(
    contributions = by_cluster / nrow(x),
    draws = apply(drawn, 1, function(rows) mean(by_cluster[rows])),
    by_pair = t(by_pair)
  )
}

# Statistics that are unavailable are left out.
measure_statistics <- function(x, y, kind, drawn) {
  if (anyNA(x)) {
    return(list())
  }
  statistics <- list(oc = ordering_statistic(x, y, kind, drawn))
  if (is_constant(y)) statistics else c(statistics, alignment_statistics(x, y, kind, drawn))
}
