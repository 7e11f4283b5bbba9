# The reference implementation: intervals, tests, best sets and verdicts.

difference <- function(first, second) {
  if (is.null(first) || is.null(second)) {
    return(NULL)
  }
  list(
    contributions = first$contributions - second$contributions,
    draws = first$draws - second$draws, sums = first$sums - second$sums,
    shares = first$shares, inflation = first$inflation, single = FALSE
  )
}

percentile_interval <- function(draws) {
  stats::quantile(draws, c(0.025, 0.975), type = 7, na.rm = TRUE, names = FALSE)
}

corrected_interval <- function(statistic) {
  parts <- statistic$contributions
  n <- length(parts)
  without <- (sum(parts) - parts) * statistic$inflation
  margin <- stats::qt(0.975, n - 1) * sqrt((n - 1) / n * sum((without - mean(without))^2))
  a <- statistic$sums[1]
  h <- statistic$sums[2]
  skew <- if (!statistic$single) 0 else if (a <= 0) margin else min(margin, margin^2 / (4 * a))
  range((a + h) / 2, (a + 3 * h) / 4) + c(-margin, margin + skew)
}

# The estimate and its interval: Student's where the statistic has shares of a denominator.
describe <- function(statistic) {
  estimate <- NA_real_
  ends <- c(NA_real_, NA_real_)
  if (!is.null(statistic)) {
    parts <- statistic$contributions
    estimate <- sum(parts)
    if (!is.null(statistic$inflation)) {
      ends <- corrected_interval(statistic)
    } else if (is.null(statistic$shares)) {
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

# Over the clusters that have a value.
cluster_mean <- function(values, drawn) {
  known <- values[!is.na(values)]
  draws <- rowMeans(array(values[drawn], dim(drawn)), na.rm = TRUE)
  list(contributions = known / length(known), draws = draws)
}

# Gives a function that turns `reaching(signs)`, a count for each test, into p-values.
# `flip(n)` starts the signs afresh, and gives a function that gives more rows of them.
flipper <- function(clusters, flips, flip) {
  function(reaching) {
    if (2^clusters <= flips) {
      return(reaching(as.matrix(expand.grid(rep(list(c(-1, 1)), clusters)))) / 2^clusters)
    }
    next_signs <- flip(clusters)
    reached <- 0
    for (rows in diff(unique(c(seq(0, flips, by = 2000), flips)))) {
      reached <- reached + reaching(next_signs(rows))
    }
    (reached + 1) / (flips + 1)
  }
}

# `contributions` has a column for each test.
flip_p_values <- function(contributions, p_of) {
  contributions[abs(contributions) <= 1e-12] <- 0
  needed <- abs(colSums(contributions)) - 1e-12 * colSums(abs(contributions))
  p_of(function(signs) rowSums(t(abs(signs %*% contributions)) >= needed))
}

holm_within_families <- function(p_values, families) {
  adjusted <- stats::ave(p_values, families, FUN = function(p) stats::p.adjust(p, "holm"))
  data.frame(p_holm = adjusted, holm_size = stats::ave(p_values, families, FUN = length))
}

# `contributions` has a column for each entrant, and larger is better.
best_set <- function(contributions, p_of) {
  leads <- lapply(seq_len(ncol(contributions)), function(m) {
    d <- contributions - contributions[, m]
    d[abs(d) <= 1e-12] <- 0
    d <- d[, colSums(d != 0) > 0, drop = FALSE]
    sweep(d, 2, sqrt(colSums(d^2)), "/")
  })
  p_values <- p_of(function(signs) {
    vapply(leads, function(d) {
      if (!ncol(d)) {
        return(nrow(signs))
      }
      sum(colSums(t(signs %*% d) >= max(colSums(d)) - 1e-12 * colSums(abs(d))) > 0)
    }, 0)
  })
  p_values >= 0.05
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
