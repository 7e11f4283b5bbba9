#' Compute every statistic in plain R
#'
#' An independent implementation of the inference, which never calls Python. It refits
#' [stats::isoreg()] on really resampled rows, so it is slow. Draws and signs come from R's
#' generator: call [set.seed()] first, and expect intervals and p-values to differ from Python's
#' by resampling noise. `rqstats crosscheck` runs the same code on Python's draws and signs.
#'
#' @inheritParams write_observations
#' @param reference The measure that the others are compared with.
#' @param draws,flips The numbers of bootstrap draws and of sign flips.
#' @param exact_ties Do not tie harms that differ only by rounding.
#' @param controls Also run the controls.
#' @param focus The measure whose controls have a Holm family of their own.
#' @return A list of data frames, named like the tables of a result folder.
#' @examples
#' harms <- expand.grid(
#'   cluster = 1:12, perturbation = c("noise", "shift"), alpha = 1:3, measure = c("mse", "mine")
#' )
#' harms$task_harm <- with(harms, alpha * (1 + (perturbation == "shift")) + cluster / 20)
#' harms$metric_harm <- with(harms, ifelse(measure == "mine", task_harm, alpha))
#' set.seed(1)
#' rq_reference(harms, draws = 50)$verdicts
#' @export
rq_reference <- function(data, reference = "mse", draws = 2000, flips = 100000,
                         exact_ties = FALSE, controls = FALSE, focus = "w1",
                         keep_incomplete = FALSE) {
  settings <- list(
    reference = reference, flips = flips, exact_ties = exact_ties, controls = controls,
    focus = focus, keep_incomplete = keep_incomplete
  )
  reference_tables(
    data, settings,
    draw = function(n) matrix(sample.int(n, n * draws, replace = TRUE), draws),
    flip = function(n) function(rows) matrix(sample(c(-1, 1), n * rows, replace = TRUE), rows)
  )
}

# For n clusters, `draw(n)` gives the draws, and `flip(n)` a function that gives rows of signs.
reference_tables <- function(data, settings, draw, flip, advance = function() NULL) {
  data <- with_defaults(data)
  data <- data[data$alpha != 0, ]
  tasks <- sorted_levels(data$task)
  designs <- lapply(tasks, function(task) task_design(data[data$task == task, ], settings))
  by_task <- lapply(designs, function(design) {
    n <- length(design$clusters)
    p_of <- flipper(n, settings$flips, flip)
    add_p_values(task_tables(design, draw(n), p_of, advance), n, p_of)
  })
  tables <- Map(function(name) stack_rows(by_task, function(one) one[[name]]), names(by_task[[1]]))
  tables <- add_holm(tables)
  tables$verdicts <- verdict_rows(tables$contrasts)
  if (length(tables$verdicts)) {
    clusters <- vapply(designs, function(one) length(one$clusters), 0)
    tables$verdicts$advice <- mapply(function(key, measure) {
      advice_of(evidence_of(tables, key, clusters[tasks == key$task], settings), measure)
    }, split(tables$verdicts, seq_len(nrow(tables$verdicts))), tables$verdicts$measure)
  }
  lapply(Filter(Negate(is.null), tables), function(table) {
    data.frame(table[setdiff(names(table), c("tested", "constant"))], row.names = NULL)
  })
}

tested_tables <- function(tables) {
  Filter(function(name) !is.null(tables[[name]]$tested), names(tables))
}

# An unavailable member keeps its place in its family, with p = 1.
add_p_values <- function(tables, clusters, p_of) {
  names <- tested_tables(tables)
  tested <- do.call(c, lapply(tables[names], function(table) table$tested))
  if (length(tested)) {
    zeros <- numeric(clusters)
    contributions <- vapply(tested, function(one) if (is.null(one)) zeros else one, zeros)
    p_values <- flip_p_values(contributions, p_of)
    owner <- rep(names, vapply(tables[names], nrow, 0))
    for (name in names) {
      tables[[name]]$p_value <- ifelse(is.na(tables[[name]]$family), NA, p_values[owner == name])
    }
  }
  tables
}

# One family spans two tables: a task's protocol effects and its interactions.
add_holm <- function(tables) {
  names <- tested_tables(tables)
  tests <- stack_rows(names, function(name) cbind(tables[[name]][c("family", "p_value")], name))
  for (name in names) {
    adjusted <- holm_within_families(tests$p_value, tests$family)[tests$name == name, ]
    tables[[name]] <- cbind(tables[[name]], adjusted, holm_family = tables[[name]]$family)
    tables[[name]]$family <- NULL
  }
  tables
}

verdict_rows <- function(contrasts) {
  stack_rows(which(contrasts$statistic == "ag"), function(first) {
    own <- contrasts[first + seq_along(all_statistics) - 1, ]
    data.frame(own[1, c("task", "protocol", "grid", "scope", "measure")], verdict_of(own))
  })
}
