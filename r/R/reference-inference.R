# The reference implementation: intervals, tests, best sets and verdicts.

difference <- function(first, second) {
  if (is.null(first) || is.null(second)) {
    return(NULL)
  }
  list(
    contributions = first$contributions - second$contributions,
    draws = first$draws - second$draws,
    shares = first$shares
  )
}

percentile_interval <- function(draws) {
  stats::quantile(draws, c(0.025, 0.975), type = 7, na.rm = TRUE, names = FALSE)
}

# The estimate and its interval: Student's where the statistic has shares of a denominator.
describe <- function(statistic) {
  estimate <- NA_real_
  ends <- c(NA_real_, NA_real_)
  if (!is.null(statistic)) {
    parts <- statistic$contributions
    estimate <- sum(parts)
    if (is.null(statistic$shares)) {
      ends <- percentile_interval(statistic$draws)
    } else {
      n <- length(parts)
      error <- sqrt(n / (n - 1) * sum((parts - estimate * statistic$shares)^2))
      ends <- estimate + c(-1, 1) * stats::qt(0.975, n - 1) * error
    }
  }
  list(estimate = estimate, conf_low = ends[1], conf_high = ends[2])
}

status_of <- function(statistic) if (is.null(statistic)) "unavailable" else "ok"

cluster_mean <- function(values, drawn) {
  list(contributions = values / length(values), draws = rowMeans(array(values[drawn], dim(drawn))))
}

# `contributions` has a column for each test. `next_signs(n)` gives n more rows of signs.
flip_p_values <- function(contributions, flips, next_signs) {
  contributions[abs(contributions) <= 1e-12] <- 0
  needed <- abs(colSums(contributions)) - 1e-12 * colSums(abs(contributions))
  reaching <- function(signs) rowSums(t(abs(signs %*% contributions)) >= needed)
  clusters <- nrow(contributions)
  if (2^clusters <= flips) {
    return(reaching(as.matrix(expand.grid(rep(list(c(-1, 1)), clusters)))) / 2^clusters)
  }
  reached <- 0
  for (rows in diff(unique(c(seq(0, flips, by = 2000), flips)))) {
    reached <- reached + reaching(next_signs(rows))
  }
  (reached + 1) / (flips + 1)
}

holm_within_families <- function(p_values, families) {
  adjusted <- stats::ave(p_values, families, FUN = function(p) stats::p.adjust(p, "holm"))
  data.frame(p_holm = adjusted, holm_size = stats::ave(p_values, families, FUN = length))
}

# For each measure: whether it is in the best set, or NA where its statistic is NULL.
best_set <- function(statistics) {
  available <- !vapply(statistics, is.null, TRUE)
  kept <- rep(NA, length(statistics))
  if (any(available)) {
    estimates <- vapply(statistics[available], function(one) sum(one$contributions), 0)
    draws <- do.call(cbind, lapply(statistics[available], function(one) one$draws))
    z <- sweep(draws, 2, estimates)
    margins <- apply(apply(z, 1, max) - z, 2, stats::quantile, 0.95, type = 7, na.rm = TRUE)
    kept[available] <- max(estimates) - estimates <= margins + 1e-12
  }
  kept
}

# From one candidate's four contrasts in one analysis.
verdict_of <- function(contrasts) {
  found <- ifelse(contrasts$p_holm < 0.05, sign(contrasts$estimate), 0)
  names(found) <- contrasts$statistic
  paper <- found[c("ag", "oc")]
  side <- if (sum(paper) > 0) "better" else "worse"
  verdict <- if (contrasts$status[contrasts$statistic == "oc"] == "unavailable") {
    "unavailable"
  } else if (all(paper == 0)) {
    "unresolved"
  } else if (sum(paper) == 0) {
    "mixed"
  } else {
    paste0(side, "_on_", if (all(paper != 0)) "both" else names(which(paper != 0)))
  }
  cautions <- c(
    "Better on AG, but worse on r2_holdout." = found[["ag"]] == 1 && found[["r2_holdout"]] == -1,
    "The AG verdict does not survive the correction." =
      found[["ag"]] != 0 && found[["ag_corrected"]] != found[["ag"]],
    "The measure is constant." = contrasts$constant[1]
  )
  caution <- if (any(cautions)) paste(names(which(cautions)), collapse = " ") else NA_character_
  list(verdict = verdict, caution = caution)
}
