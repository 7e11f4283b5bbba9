#' @importFrom generics tidy
#' @export
generics::tidy

#' @importFrom generics glance
#' @export
generics::glance

#' @importFrom ggplot2 autoplot .data
#' @export
ggplot2::autoplot

main_rows <- function(table) table[table$grid == "native" & table$scope == "all", ]

is_comparison <- function(x) !is.null(x[["rankings"]])

default_table <- function(x) {
  main <- intersect(c("rankings", "transfers", "new_predictions", "checks", "bands"), names(x))
  c(main, if (!is.null(attr(x, "model"))) "performance", "contrasts")[1]
}

# Each table's column for broom's `term`, and for its `estimate`.
tidy_columns <- list(
  contrasts = "measure", estimates = "measure", interactions = "measure",
  protocol_effects = "perturbation", performance = "statistic", tolerances = "perturbation",
  rankings = c("method", "improvement"), choices = c("chooser", "regret"),
  tuned_weights = c("band", "weight"), transfers = c("remedy", "improvement"),
  new_predictions = c("target", "predicted"), checks = c("day", "change"),
  bands = c("band", "position"), matches = c("class", "similarity")
)

chosen_table <- function(x, table, known) {
  if (is.null(table)) table <- default_table(x)
  table <- match.arg(table, known)
  if (is.null(x[[table]])) {
    abort("These results have no table ", table, ". They have: ", toString(names(x)), ".")
  }
  table
}

#' Print, summarise, tidy and plot results
#'
#' `print()` gives the answers, and `summary()` adds their tables. `tidy()` gives one table with
#' broom's column names, `glance()` one row about the whole, and `autoplot()` a plot. In `glance()`,
#' `n.advised` counts the advice `better`; `n.better` and `n.worse` count the paper's verdicts. See
#' [rq_infer()] for an example.
#'
#' @param x,object Results, from [rq_infer()], [rq_run()], [rq_compare()] or [read_rqstats()].
#' @param table `"contrasts"`, `"performance"`, `"tolerances"`, `"tuned_weights"`, `"rankings"` or
#'   `"choices"`; for `tidy()` also `"estimates"`, `"interactions"` or `"protocol_effects"`. The
#'   default is the command's main table, which may also be `"transfers"` or `"new_predictions"`.
#'   The `estimate` of rankings and transfers is the improvement on `none`, and that of choices the
#'   regret.
#' @param statistics The statistics to plot, of `ag`, `oc`, `ag_corrected` and `r2_holdout`.
#' @param ... Not used.
#' @return `tidy()` and `glance()` return a tibble, `summary()` a list of tibbles, and `autoplot()`
#'   a ggplot. `print()` returns `x`, invisibly.
#' @name rqstats_results
NULL

#' @rdname rqstats_results
#' @export
print.rqstats_results <- function(x, ...) {
  cat("rqstats results\n")
  print_answers(attr(x, "manifest"))
  writeLines(c("", strwrap(paste("Tables:", toString(names(x))), exdent = 2)))
  invisible(x)
}

#' @rdname rqstats_results
#' @export
summary.rqstats_results <- function(object, ...) {
  figures <- object[["performance"]]
  overall <- is.na(figures$target) | figures$statistic %in% c("rmse", "bias", "r2")
  shown <- figures$method %in% "none" | figures$chooser %in% "task" |
    (is.na(figures$method) & is.na(figures$chooser) & figures$alpha == 0)
  tables <- list(
    performance = figures[overall & shown, ],
    tolerances = object[["tolerances"]][is.na(object[["tolerances"]]$measure), ],
    rankings = if (is_comparison(object)) object$rankings[order(object$rankings$error), ],
    choices = object[["choices"]], tuned_weights = object[["tuned_weights"]],
    transfers = object[["transfers"]], learning_curve = object[["learning_curve"]],
    new_predictions = object[["new_predictions"]], checks = object[["checks"]],
    bands = object[["bands"]],
    verdicts = if (!is_comparison(object)) main_rows(object$verdicts)
  )
  tables <- lapply(Filter(NROW, tables), function(table) {
    filled <- names(Filter(function(column) !all(is.na(column)), table))
    tibble::as_tibble(table[setdiff(filled, c("grid", "scope", "steps"))])
  })
  answers <- utils::capture.output(print(object))
  structure(tables, answers = answers, class = "summary.rqstats_results")
}

#' @export
print.summary.rqstats_results <- function(x, ...) {
  writeLines(attr(x, "answers"))
  for (name in names(x)) {
    cat("\n", name, "\n", sep = "")
    print(x[[name]], n = 40)
  }
  invisible(x)
}

#' @rdname rqstats_results
#' @export
tidy.rqstats_results <- function(x, table = NULL, ...) {
  table <- chosen_table(x, table, names(tidy_columns))
  rows <- x[[table]]
  broom <- c(
    conf_low = "conf.low", conf_high = "conf.high", p_value = "p.value", p_holm = "adj.p.value"
  )
  known <- names(rows) %in% names(broom)
  names(rows)[known] <- broom[names(rows)[known]]
  columns <- tidy_columns[[table]]
  if (length(columns) > 1) names(rows)[names(rows) == columns[2]] <- "estimate"
  tibble::tibble(term = as.character(rows[[columns[1]]]), rows)
}

#' @rdname rqstats_results
#' @export
glance.rqstats_results <- function(x, ...) {
  manifest <- attr(x, "manifest")
  verdicts <- main_rows(x$verdicts)
  clustered <- if (is.null(x[["clusters"]])) x$observations else x$clusters
  tibble::tibble(
    reference = c(manifest$settings[["reference"]], NA_character_)[1],
    n.tasks = length(unique(clustered$task)),
    n.measures = length(unique(x$estimates$measure)),
    n.clusters = nrow(unique(clustered[c("task", "cluster")])),
    n.better = sum(startsWith(verdicts$verdict, "better")),
    n.worse = sum(startsWith(verdicts$verdict, "worse")),
    n.advised = if (is.null(verdicts$advice)) NA_integer_ else sum(verdicts$advice == "better"),
    n.cautions = sum(!is.na(verdicts$caution)),
    draws = c(manifest$settings[["draws"]], NA_integer_)[1],
    flips = c(manifest$settings[["flips"]], NA_integer_)[1],
    nobs = nrow(x$observations)
  )
}

#' @rdname rqstats_results
#' @export
autoplot.rqstats_results <- function(object, statistics = c("ag", "oc"), ..., table = NULL) {
  drawn <- c("contrasts", "performance", "tolerances", "rankings", "choices", "tuned_weights")
  if (is.null(table) && length(attr(object, "manifest")$positions)) {
    return(plot_map(object))
  }
  if (is.null(table) && default_table(object) %in% c("performance", "new_predictions")) {
    return(plot_predictions(object))
  }
  table <- chosen_table(object, table, c(drawn, "transfers", "checks"))
  rows <- tidy(object, table)
  if (table == "checks") {
    return(plot_checks(rows))
  }
  if (table == "transfers") {
    return(plot_transfers(rows))
  }
  rows$protocol <- factor(rows$protocol, c("fixed", "adapted"))
  plot <- switch(
    table,
    contrasts = plot_contrasts(rows, match.arg(statistics, all_statistics, several.ok = TRUE)),
    performance = plot_performance(rows, is_comparison(object)),
    tolerances = plot_tolerances(rows),
    rankings = forest(rows, "Improvement on none") + by_task(),
    choices = forest(rows[rows$chooser != "task", ], "Regret against the task") + by_task(),
    tuned_weights = plot_weights(rows)
  )
  plot + ggplot2::scale_colour_manual(values = c(fixed = "#332288", adapted = "#882255"))
}
