# The reference implementation: performance and rankings, from the test predictions.

# `values` holds the estimate and the ends of its interval.
figure_row <- function(statistic, values, target = NA_character_) {
  values[!is.finite(values)] <- NA
  list(
    statistic = statistic, target = target, estimate = values[1],
    conf_low = values[2], conf_high = values[3]
  )
}

regression_figures <- function(rows) {
  do.call(c, lapply(unique(rows$target), function(target) {
    own <- rows[rows$target == target, ]
    miss <- own$predicted - own$observed
    y <- own$observed - mean(own$observed)
    totals <- rowsum(cbind(n = 1, miss, squares = miss^2, y, y2 = y^2), own$cluster)
    clusters <- nrow(totals)
    from_sums <- function(figure) {
      function(kept) figure(as.list(colSums(totals[kept, , drop = FALSE])))
    }
    unexplained <- from_sums(function(sums) {
      spread <- sums$y2 - sums$y^2 / sums$n
      if (spread > 1e-12 * sums$y2) sums$squares / spread else NA_real_
    })
    rmse <- from_sums(function(sums) sqrt(sums$squares / sums$n))
    bias <- from_sums(function(sums) sums$miss / sums$n)
    list(
      figure_row("rmse", jackknifed(rmse, clusters, TRUE), target),
      figure_row("bias", jackknifed(bias, clusters), target),
      figure_row("r2", 1 - jackknifed(unexplained, clusters, TRUE)[c(1, 3, 2)], target)
    )
  }))
}

class_figures <- function(rows, clusters, classes, each_class) {
  counts <- function(class, kept = TRUE) {
    unclass(table(factor(rows$cluster, seq_len(clusters))[kept], factor(class, classes)[kept]))
  }
  right <- rows$observed_class == rows$predicted_class
  size <- counts(rows$observed_class)
  hits <- counts(rows$observed_class, right)
  present <- colSums(size) > 0
  one_class_each <- all(rowSums(size > 0) == 1)
  are_classes <- one_class_each && sum(present) == clusters
  share <- function(k, n, estimate = sum(k) / sum(n)) {
    force(estimate)
    if (are_classes) {
      k <- k / n
      n <- sign(n)
    }
    unname(c(estimate, share_interval(k, n, estimate)))
  }
  balanced <- mean(colSums(hits)[present] / colSums(size)[present])
  figures <- list(
    figure_row("accuracy", share(rowSums(hits), rowSums(size))),
    figure_row("balanced_accuracy", if (are_classes) {
      share(rowSums(hits), rowSums(size), balanced)
    } else {
      tested <- lapply(list(hits, size), function(table) table[, present, drop = FALSE])
      c(balanced, balanced_interval(tested[[1]], tested[[2]], balanced))
    })
  )
  false_alarms <- counts(rows$predicted_class, !right)
  if (one_class_each && !are_classes) {
    wins <- rowSums(hits) > apply(false_alarms, 1, max)
    figures <- c(figures, list(figure_row("cluster_accuracy", share(wins, rep(1, clusters)))))
  }
  c(figures, do.call(c, lapply(seq_along(classes)[each_class], function(k) {
    others <- rowSums(size) - size[, k]
    list(
      figure_row("sensitivity", share(hits[, k], size[, k]), classes[k]),
      figure_row("specificity", share(others - false_alarms[, k], others), classes[k])
    )
  })))
}

# Each cluster's mean score: the share of wrong classes, or the squared error in loss_scale.
cluster_scores <- function(rows, targets) {
  score <- if (targets$kind[1] == "regression") {
    ((rows$predicted - rows$observed) / targets$scale[match(rows$target, targets$target)])^2
  } else {
    rows$observed_class != rows$predicted_class
  }
  as.vector(tapply(score, rows$cluster, mean))
}

# `scores` has a column for each candidate that is available, the first being `none`.
ranking_rows <- function(candidates, scores, regression, p_of, family) {
  unitless <- scores / max(scores, .Machine$double.xmin)
  at <- match(candidates$method, colnames(scores))
  described <- function(estimate, names) {
    table <- t(apply(scores, 2, estimate))
    stats::setNames(data.frame(table[at, , drop = FALSE], row.names = NULL), names)
  }
  p_value <- ifelse(is.na(at), 1, flip_p_values(unitless[, 1] - unitless, p_of)[at])
  family <- rep(family, length(at))
  p_value[1] <- family[1] <- NA
  data.frame(
    candidates,
    described(function(own) error_estimate(own, regression), c("error", "error_low", "error_high")),
    described(
      function(own) gain_estimate(scores[, 1], own, regression),
      c("improvement", "conf_low", "conf_high")
    ),
    p_value, holm_within_families(p_value, family), holm_family = family,
    status = ifelse(is.na(at), "unavailable", "ok")
  )
}

# `sets` has the rows of one protocol's predictions, split by what they are of.
comparison_tables <- function(sets, candidates, stressed, targets, clusters, p_of) {
  regression <- targets$kind[1] == "regression"
  scored <- Filter(function(rows) !is.na(rows$method[1]), sets)
  names(scored) <- vapply(scored, function(rows) rows$method[1], "")
  scores <- sapply(scored[intersect(candidates$method, names(scored))], cluster_scores, targets)
  family <- paste("methods", candidates$task[1], candidates$protocol[1], sep = ":")
  rankings <- ranking_rows(candidates, scores, regression, p_of, family)
  best <- best_set(-scores / max(scores, .Machine$double.xmin), p_of)
  rankings$in_best_set <- best[match(candidates$method, colnames(scores))]
  rankings$stressed_error <- vapply(candidates$method, function(method) {
    own <- stressed$method == method & stressed$protocol == candidates$protocol[1]
    if (any(own)) error_of(cluster_scores(stressed[own, ], targets), regression) else NA_real_
  }, 0)
  list(rankings = rankings, method_scores = data.frame(
    candidates[1, c("task", "protocol")], method = colnames(scores)[col(scores)],
    cluster = clusters, score = as.vector(scores), row.names = NULL
  ))
}

# Choosers and `own` are each tested against `none` alone, outside the Holm family.
transfer_rows <- function(sets, remedies, targets, p_of) {
  names(sets) <- vapply(sets, function(rows) rows$method[1], "")
  family <- paste("remedies", remedies$task[1], remedies$setup[1], sep = ":")
  ranked <- function(rows) {
    scores <- sapply(sets[intersect(rows$method, names(sets))], cluster_scores, targets)
    ranking_rows(rows, scores, targets$kind[1] == "regression", p_of, family)
  }
  apart <- remedies$remedy %in% c("chosen", "own")
  others <- stack_rows(which(apart), function(row) ranked(remedies[c(1, row), ])[2, ])
  others[c("p_holm", "holm_size", "holm_family")] <- NA
  others$p_value[others$status != "ok"] <- NA
  rbind(ranked(remedies[!apart, ]), others)
}

task_answers <- function(given, p_for) {
  rows <- given$predictions
  clusters <- sorted_levels(rows$cluster)
  rows$cluster <- match(rows$cluster, clusters)
  key <- c("task", "setup", "protocol", "method", "chooser", "perturbation", "alpha")
  sets <- split(rows, combination_ids(rows[key]))
  classes <- sorted_levels(c(rows$observed_class, rows$predicted_class, given$classes$target))
  kind <- given$targets$kind[1]
  tables <- list(performance = stack_rows(sets, function(own) {
    figures <- if (kind == "regression") {
      regression_figures(own)
    } else {
      class_figures(own, length(clusters), classes, kind == "classification")
    }
    columns <- lapply(names(figures[[1]]), function(name) sapply(figures, `[[`, name))
    data.frame(own[1, key], stats::setNames(columns, names(figures[[1]])), row.names = NULL)
  }))
  candidates <- given[["candidates"]]
  for (own in if (length(candidates)) split(candidates, candidates$protocol)) {
    found <- comparison_tables(
      Filter(function(rows) rows$protocol[1] == own$protocol[1], sets), own, given[["stressed"]],
      given$targets, clusters, p_for(length(clusters))
    )
    for (name in names(found)) tables[[name]] <- rbind(tables[[name]], found[[name]])
  }
  if (length(given[["remedies"]])) {
    tables$transfers <- transfer_rows(sets, given$remedies, given$targets, p_for(length(clusters)))
  }
  tables
}

# `given` has the `predictions`, each task's `targets` and `classes`, and for a comparison its
# `candidates` and `stressed` predictions. A transfer has `remedies`, and each setup stands alone.
answer_tables <- function(given, flips, flip) {
  p_for <- function(clusters) flipper(clusters, flips, flip)
  keys <- unique(given$predictions[c("task", "setup")])
  by_task <- Map(function(task, setup) {
    task_answers(lapply(given, function(table) {
      in_setup <- if (is.null(table[["setup"]])) TRUE else table$setup %in% setup
      table[table$task == task & in_setup, ]
    }), p_for)
  }, keys$task, keys$setup, USE.NAMES = FALSE)
  Map(function(name) stack_rows(by_task, function(one) one[[name]]), names(by_task[[1]]))
}
