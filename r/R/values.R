#' Build a harm table from raw values of each spectrum
#'
#' Each value becomes its change from the clean value, signed so that larger is worse, and is then
#' averaged within its cluster. Both protocols take the `fixed` clean values as their zero.
#'
#' @param values A data frame with a row for each spectrum and condition, and one at alpha 0 for
#'   its clean values. It has `spectrum_id`, `cluster`, `perturbation`, `alpha`, the task's `score`
#'   and a column for each measure. `task`, `protocol`, `grid`, `split` and `moves_axis` are
#'   optional.
#' @param better A named list: for `score` and each measure, `"lower"`, `"higher"` or the target
#'   value.
#' @return A data frame of observations, for [rq_infer()] or [write_observations()].
#' @examples
#' values <- expand.grid(spectrum_id = 1:6, perturbation = c("noise", "shift"), alpha = 0:2)
#' values$cluster <- values$spectrum_id %% 3
#' values$psnr <- 60 - 10 * values$alpha
#' values$score <- values$alpha * values$spectrum_id
#' head(as_observations(values, better = list(score = "lower", psnr = "higher")))
#' @export
as_observations <- function(values, better) {
  values <- checked_values(with_defaults(values), better)
  perturbed <- values[values$alpha > 0, ]
  clean <- values[clean_rows(values, names(better)), ]
  keys <- c("task", "protocol", "grid", "cluster", "perturbation", "moves_axis", "alpha")
  cell <- combination_ids(perturbed[keys])
  mean_harm <- function(name) {
    oriented <- function(value) {
      switch(
        as.character(better[[name]]),
        lower = value, higher = -value, abs(value - as.numeric(better[[name]]))
      )
    }
    as.vector(tapply(oriented(perturbed[[name]]) - oriented(clean[[name]]), cell, mean))
  }
  table <- stack_rows(setdiff(names(better), "score"), function(measure) {
    data.frame(
      perturbed[!duplicated(cell), keys], measure,
      metric_harm = mean_harm(measure), task_harm = mean_harm("score")
    )
  })
  table <- table[order(
    table$task, table$protocol != "fixed", table$grid != "native", table$cluster,
    table$perturbation, table$alpha, table$measure, method = "radix"
  ), ]
  checked_observations(data.frame(table, row.names = NULL))
}

checked_values <- function(values, better) {
  is_direction <- function(one) {
    target <- suppressWarnings(as.numeric(one))
    length(one) == 1 && (one %in% c("lower", "higher") || is.finite(target))
  }
  directed <- all(vapply(better, is_direction, TRUE))
  if (!"score" %in% names(better) || length(better) < 2 || !directed) {
    abort("better needs \"lower\", \"higher\" or a target value for score and for each measure.")
  }
  field <- function(name, type, required = TRUE, ...) {
    rules <- list(required = required, ...)
    field_problems(values[[name]], list(name = name, type = type, constraints = rules))
  }
  refuse("The values", c(
    field("spectrum_id", "string"), field("cluster", "string"),
    field("perturbation", "string", FALSE), field("alpha", "number", minimum = 0),
    unlist(Map(field, names(better), "number", names(better) == "score"))
  ))
  if (is.null(values[["split"]])) values$split <- "0"
  rows <- values[values$alpha > 0, ]
  distinct_within <- function(columns, groups) {
    count <- function(ids) length(unique(ids))
    stats::ave(combination_ids(rows[columns]), combination_ids(rows[groups]), FUN = count)
  }
  analysis <- c("task", "protocol", "grid")
  pair <- c(analysis, "split", "spectrum_id")
  condition <- c("perturbation", "alpha")
  faults <- list(
    "have duplicate rows" = duplicated(combination_ids(rows[c(pair, condition)])),
    "lack a condition" = distinct_within(condition, pair) < distinct_within(condition, analysis),
    "are in two clusters" = distinct_within("cluster", c("task", "spectrum_id")) > 1
  )
  ids <- Filter(length, lapply(faults, function(faulty) unique(rows$spectrum_id[faulty])))
  refuse("The values", sprintf("spectra %s %s.", vapply(ids, first_few, ""), names(ids)))
  values
}

# For each perturbed row, the row that holds its clean values.
clean_rows <- function(values, columns) {
  pair <- combination_ids(values[c("task", "grid", "split", "spectrum_id")])
  analysis <- combination_ids(values[c("task", "grid")])
  fixed <- values$alpha == 0 & values$protocol == "fixed"
  clean <- which(fixed | (values$alpha == 0 & !analysis %in% analysis[fixed]))
  distinct <- clean[!duplicated(combination_ids(cbind(pair, values[columns])[clean, ]))]
  found <- clean[match(pair, pair[clean])]
  ids <- list(
    "have two sets of clean values" = values$spectrum_id[distinct[duplicated(pair[distinct])]],
    "have no row at alpha 0" = unique(values$spectrum_id[is.na(found)])
  )
  ids <- Filter(length, ids)
  refuse("The values", sprintf("spectra %s %s.", vapply(ids, first_few, ""), names(ids)))
  found[values$alpha > 0]
}
