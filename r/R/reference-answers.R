# The reference implementation: performance and rankings, from the test predictions.
#
# `weights` has a column for each cluster. Its first row is all of them once, and the others are
# the draws, so a figure is a vector that begins with its estimate.

figure_row <- function(statistic, values, target = NA_character_, has_interval = TRUE) {
  values[!is.finite(values)] <- NA
  ends <- if (has_interval) percentile_interval(values[-1]) else c(NA_real_, NA_real_)
  list(
    statistic = statistic, target = target, estimate = values[1],
    conf_low = ends[1], conf_high = ends[2]
  )
}

regression_figures <- function(rows, weights) {
  do.call(c, lapply(unique(rows$target), function(target) {
    own <- rows[rows$target == target, ]
    miss <- own$predicted - own$observed
    y <- own$observed - mean(own$observed)
    sums <- weights %*% rowsum(cbind(1, miss, miss^2, y, y^2), own$cluster)
    spread <- sums[, 5] - sums[, 4]^2 / sums[, 1]
    list(
      figure_row("rmse", sqrt(sums[, 3] / sums[, 1]), target),
      figure_row("bias", sums[, 2] / sums[, 1], target),
      figure_row("r2", 1 - sums[, 3] / ifelse(spread > 1e-12 * sums[, 5], spread, NA), target)
    )
  }))
}

class_figures <- function(rows, weights, classes, each_class) {
  counts <- function(class, kept = TRUE) {
    unclass(table(factor(rows$cluster, seq_len(ncol(weights)))[kept], factor(class, classes)[kept]))
  }
  right <- rows$observed_class == rows$predicted_class
  held <- counts(rows$observed_class) > 0
  size <- weights %*% counts(rows$observed_class)
  hits <- weights %*% counts(rows$observed_class, right)
  figures <- list(
    figure_row("accuracy", rowSums(hits) / rowSums(size)),
    figure_row("balanced_accuracy", rowMeans(hits / size, na.rm = TRUE))
  )
  if (all(rowSums(held) == 1) && nrow(held) > sum(colSums(held) > 0)) {
    votes <- counts(rows$predicted_class)
    wins <- rowSums(votes * held) > apply(votes * !held, 1, max)
    figures <- c(figures, list(figure_row("cluster_accuracy", weights %*% wins / length(wins))))
  }
  false_alarms <- if (each_class) weights %*% counts(rows$predicted_class, !right)
  c(figures, do.call(c, lapply(seq_along(classes)[each_class], function(k) {
    specificity <- 1 - false_alarms[, k] / (rowSums(size) - size[, k])
    list(
      figure_row("sensitivity", hits[, k] / size[, k], classes[k], sum(held[, k]) > 1),
      figure_row("specificity", specificity, classes[k], sum(rowSums(held) > held[, k]) > 1)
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
ranking_rows <- function(candidates, scores, weights, regression, p_of) {
  errors <- (weights %*% scores / nrow(scores))^if (regression) 1 / 2 else 1
  unitless <- scores / max(scores, .Machine$double.xmin)
  at <- match(candidates$method, colnames(scores))
  described <- function(values, names) {
    table <- t(rbind(values[1, ], apply(values[-1, , drop = FALSE], 2, percentile_interval)))
    stats::setNames(data.frame(table[at, , drop = FALSE], row.names = NULL), names)
  }
  p_value <- ifelse(is.na(at), 1, flip_p_values(unitless[, 1] - unitless, p_of)[at])
  family <- paste("methods", candidates$task, candidates$protocol, sep = ":")
  p_value[1] <- family[1] <- NA
  data.frame(
    candidates, described(errors, c("error", "error_low", "error_high")),
    described(errors[, 1] - errors, c("improvement", "conf_low", "conf_high")),
    p_value, holm_within_families(p_value, family), holm_family = family,
    in_best_set = best_set(-unitless, p_of)[at], status = ifelse(is.na(at), "unavailable", "ok")
  )
}

task_answers <- function(rows, targets, classes, candidates, draw, p_for) {
  clusters <- sorted_levels(rows$cluster)
  rows$cluster <- match(rows$cluster, clusters)
  weights <- rbind(1, t(apply(draw(length(clusters)), 1, tabulate, length(clusters))))
  key <- c("task", "protocol", "method", "chooser", "perturbation", "alpha")
  sets <- split(rows, combination_ids(rows[key]))
  classes <- sorted_levels(c(rows$observed_class, rows$predicted_class, classes))
  regression <- targets$kind[1] == "regression"
  tables <- list(performance = stack_rows(sets, function(own) {
    figures <- if (regression) {
      regression_figures(own, weights)
    } else {
      class_figures(own, weights, classes, targets$kind[1] == "classification")
    }
    columns <- lapply(names(figures[[1]]), function(name) sapply(figures, `[[`, name))
    data.frame(own[1, key], stats::setNames(columns, names(figures[[1]])), row.names = NULL)
  }))
  for (own in if (length(candidates)) split(candidates, candidates$protocol)) {
    scored <- Filter(function(s) s$protocol[1] == own$protocol[1] && !is.na(s$method[1]), sets)
    names(scored) <- vapply(scored, function(one) one$method[1], "")
    scores <- sapply(scored[intersect(own$method, names(scored))], cluster_scores, targets)
    ranked <- ranking_rows(own, scores, weights, regression, p_for(length(clusters)))
    tables$rankings <- rbind(tables$rankings, ranked)
    tables$method_scores <- rbind(tables$method_scores, data.frame(
      own[1, c("task", "protocol")], method = colnames(scores)[col(scores)], cluster = clusters,
      score = as.vector(scores), row.names = NULL
    ))
  }
  tables
}

# `given` has the `predictions`, each task's `targets` and `classes`, and any `candidates`.
answer_tables <- function(given, flips, draw, flip) {
  p_for <- function(clusters) flipper(clusters, flips, flip)
  by_task <- lapply(unique(given$targets$task), function(task) {
    own <- lapply(given, function(table) table[table$task == task, ])
    task_answers(own$predictions, own$targets, own$classes$target, own$candidates, draw, p_for)
  })
  Map(function(name) stack_rows(by_task, function(one) one[[name]]), names(by_task[[1]]))
}
