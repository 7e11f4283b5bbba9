# The reference implementation: the rows of the result tables, for one task.
#
# A row that is tested carries its `family` and its contributions, `tested`, until Holm's step.

all_statistics <- c("ag", "oc", "ag_corrected", "r2_holdout")

stack_rows <- function(values, make_rows) do.call(rbind, lapply(values, make_rows))

with_test <- function(row, family, contributions) {
  row$family <- if (is.null(family)) NA_character_ else paste(family, collapse = ":")
  row$tested <- list(contributions)
  row
}

analyse <- function(design, protocol, view, drawn, advance) {
  kept <- view$scope == "all" | !design$conditions$moves_axis
  perturbations <- sorted_levels(design$conditions$perturbation[kept])
  kind <- match(design$conditions$perturbation[kept], perturbations)
  present <- !is.na(design$y[[protocol]])
  used <- has_pair(present[, kept], kind)
  drawn <- lapply(seq_len(nrow(drawn)), function(i) cumsum(used)[drawn[i, used[drawn[i, ]]]])
  y <- design$y[[protocol]][used, kept]
  xs <- lapply(design$x[[protocol]][[view$grid]], function(x) {
    if (!anyNA(x[present])) x[used, kept]
  })
  statistics <- lapply(xs, function(x) {
    on.exit(advance())
    if (length(x)) measure_statistics(x, y, kind, drawn)
  })
  list(
    key = list(task = design$task, protocol = protocol, grid = view$grid, scope = view$scope),
    is_main = view$grid == "native" && view$scope == "all",
    perturbations = perturbations, statistics = statistics, used = used,
    constant = vapply(xs, function(x) length(x) > 0 && is_constant(x), TRUE)
  )
}

# A cluster without a pair in this scope contributes 0, and keeps its sign.
all_contributions <- function(statistic, analysis) {
  if (length(statistic)) replace(0 * analysis$used, analysis$used, statistic$contributions)
}

estimate_rows <- function(analysis, design, p_of) {
  stack_rows(all_statistics, function(statistic) {
    own <- lapply(analysis$statistics, function(of_measure) of_measure[[statistic]])
    available <- lengths(own) > 0 & design$measures != "tuned_unseen"
    best <- rep(NA, length(own))
    if (any(available) && statistic %in% c("oc", "r2_holdout")) {
      parts <- do.call(cbind, lapply(own[available], all_contributions, analysis))
      best[available] <- best_set(parts, p_of)
    }
    data.frame(
      analysis$key, measure = design$measures, statistic,
      stack_rows(own, function(one) data.frame(describe(one))),
      in_best_set = best, status = vapply(own, status_of, "")
    )
  })
}

share_rows <- function(analysis, design) {
  stack_rows(seq_along(design$measures), function(m) {
    shares <- analysis$statistics[[m]][["ag"]]$by_perturbation
    data.frame(
      analysis$key, measure = design$measures[m], perturbation = analysis$perturbations,
      share = if (is.null(shares)) NA_real_ else as.vector(shares)
    )
  })
}

pair_rows <- function(analysis, design) {
  pairs <- utils::combn(analysis$perturbations, 2)
  stack_rows(seq_along(design$measures), function(m) {
    values <- analysis$statistics[[m]][["oc"]]$by_pair
    if (is.null(values)) values <- matrix(NA_real_, ncol(pairs), 4)
    colnames(values) <- c("estimate", "concordant", "discordant", "tied")
    data.frame(
      analysis$key, measure = design$measures[m],
      perturbation_1 = pairs[1, ], perturbation_2 = pairs[2, ], values
    )
  })
}

# Positive favours the candidate.
contrast_of <- function(analysis, design, m, statistic) {
  candidate <- analysis$statistics[[m]][[statistic]]
  reference <- analysis$statistics[[design$reference]][[statistic]]
  lower_is_better <- statistic %in% c("ag", "ag_corrected")
  if (lower_is_better) difference(reference, candidate) else difference(candidate, reference)
}

comparison_row <- function(key, design, m, statistic, value) {
  data.frame(
    key, measure = design$measures[m], reference = design$measures[design$reference], statistic,
    describe(value), status = status_of(value)
  )
}

contrast_rows <- function(analysis, design) {
  key <- analysis$key
  stack_rows(seq_along(design$measures)[-design$reference], function(m) {
    stack_rows(all_statistics, function(statistic) {
      family <- if (!statistic %in% c("ag", "oc")) {
        c("corrected", unlist(key))
      } else if (analysis$is_main) {
        c("main", key$task, key$protocol)
      } else {
        c("controls", if (m %in% design$focus) "focus" else "other")
      }
      value <- contrast_of(analysis, design, m, statistic)
      row <- comparison_row(key, design, m, statistic, value)
      row$constant <- analysis$constant[m]
      with_test(row, family, all_contributions(value, analysis))
    })
  })
}

interaction_rows <- function(fixed, adapted, design) {
  stack_rows(seq_along(design$measures)[-design$reference], function(m) {
    stack_rows(c("ag", "oc"), function(statistic) {
      value <- difference(
        contrast_of(adapted, design, m, statistic), contrast_of(fixed, design, m, statistic)
      )
      row <- comparison_row(fixed$key[c("task", "grid", "scope")], design, m, statistic, value)
      with_test(row, if (fixed$is_main) c("protocol", design$task), all_contributions(value, fixed))
    })
  })
}

effect_rows <- function(design, drawn) {
  effect <- design$y$fixed - design$y$adapted
  unit <- max(abs(unlist(design$y)), .Machine$double.xmin, na.rm = TRUE)
  stack_rows(unique(design$conditions$perturbation), function(perturbation) {
    columns <- which(design$conditions$perturbation == perturbation)
    row_of <- function(values, alpha, family) {
      effect <- describe(cluster_mean(values, drawn))
      row <- data.frame(task = design$task, perturbation, alpha, effect)
      with_test(row, family, replace(values, is.na(values), 0) / unit)
    }
    overall <- rowMeans(effect[, columns, drop = FALSE], na.rm = TRUE)
    rbind(
      row_of(overall, NA_real_, c("protocol", design$task)),
      stack_rows(columns, function(at) row_of(effect[, at], design$conditions$alpha[at], NULL))
    )
  })
}

response_rows <- function(design, protocol, grid, drawn) {
  harms <- c(list(design$y[[protocol]]), design$x[[protocol]][[grid]])
  stack_rows(seq_along(harms), function(m) {
    means <- apply(harms[[m]], 2, function(values) {
      unlist(describe(if (!anyNA(harms[[m]][!is.na(harms[[1]])])) cluster_mean(values, drawn)))
    })
    data.frame(
      task = design$task, protocol, grid, design$conditions[c("perturbation", "alpha")],
      measure = c(NA, design$measures)[m], t(means), row.names = NULL
    )
  })
}

task_tables <- function(design, drawn, p_of, advance) {
  views <- split(design$views, seq_len(nrow(design$views)))
  by_protocol <- Map(
    function(protocol) lapply(views, function(v) analyse(design, protocol, v, drawn, advance)),
    names(design$y)
  )
  analyses <- do.call(c, by_protocol)
  of_analyses <- function(make_rows) stack_rows(analyses, function(one) make_rows(one, design))
  both <- length(by_protocol) == 2 && !design$of_methods
  list(
    estimates = of_analyses(function(one, design) estimate_rows(one, design, p_of)),
    contrasts = of_analyses(contrast_rows),
    protocol_effects = if (both) effect_rows(design, drawn),
    interactions = if (both) {
      stack_rows(seq_along(views), function(v) {
        interaction_rows(by_protocol$fixed[[v]], by_protocol$adapted[[v]], design)
      })
    },
    ag_shares = of_analyses(share_rows),
    oc_pairs = of_analyses(pair_rows),
    responses = stack_rows(names(design$y), function(protocol) {
      stack_rows(unique(design$views$grid), function(g) response_rows(design, protocol, g, drawn))
    })
  )
}
