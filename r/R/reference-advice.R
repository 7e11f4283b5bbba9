# The reference implementation: advice, from the tables of estimates and contrasts.

# The rows of one analysis, and why nothing can be concluded from them, if that is so.
evidence_of <- function(tables, key, clusters, settings) {
  own <- function(table) {
    same <- lapply(c("task", "protocol", "grid", "scope"), function(n) table[[n]] == key[[n]])
    table[Reduce(`&`, same), ]
  }
  estimates <- own(tables$estimates)
  contrasts <- own(tables$contrasts)
  reference <- setdiff(estimates$measure, contrasts$measure)
  base <- estimates[estimates$measure == reference, ]
  tests <- max(1, contrasts$holm_size)
  obstacles <- c(
    "the model is no better than chance on clean spectra" = key$task %in% settings$at_chance,
    "the reference is unavailable" = is.na(base$estimate[base$statistic == "oc"]),
    "task harm is constant" = is.na(base$estimate[base$statistic == "ag"]),
    "the clusters are too few for any test to pass" = tests * 2^(1 - clusters) >= 0.05,
    "the flips are too few for any test to pass" =
      2^clusters > settings$flips && tests / (settings$flips + 1) >= 0.05
  )
  list(
    estimates = estimates, contrasts = contrasts, reference = reference,
    obstacle = utils::head(names(which(obstacles)), 1)
  )
}

tracks <- function(evidence, measure) {
  own <- evidence$estimates[evidence$estimates$measure == measure, ]
  isTRUE(own$conf_low[own$statistic == "oc"] > 0.5 + 1e-12) &&
    isTRUE(own$estimate[own$statistic == "r2_holdout"] > 1e-12)
}

advice_of <- function(evidence, measure) {
  rows <- evidence$contrasts[evidence$contrasts$measure == measure, ]
  rows <- rows[match(c("oc", "r2_holdout", "ag_corrected"), rows$statistic), ]
  matters <- rows$p_holm < 0.05 & abs(rows$estimate) >= c(0.01, 0.02, 0.02) - 1e-12
  better <- matters & rows$estimate > 0
  worse <- matters & rows$estimate < 0
  applies <- c(
    check = measure == "tuned_unseen",
    no_conclusion = length(evidence$obstacle) > 0 || is.na(rows$estimate[1]),
    not_tracking = !tracks(evidence, measure),
    mixed = any(better) && any(worse),
    better = better[1] || better[2] || (better[3] && rows$estimate[2] >= -1e-12),
    worse = any(worse),
    unresolved = TRUE
  )
  names(which(applies))[1]
}
