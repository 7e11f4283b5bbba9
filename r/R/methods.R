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

#' Print, tidy and plot results
#'
#' `tidy()` gives one table with broom's column names, `glance()` one row about the whole, and
#' `autoplot()` a forest plot of the main analyses' contrasts. See [rq_infer()] for an example.
#'
#' @param x,object Results, from [rq_infer()], [rq_run()] or [read_rqstats()].
#' @param table `"contrasts"`, `"estimates"`, `"interactions"` or `"protocol_effects"`. Its `term`
#'   is the measure, or for protocol effects the perturbation.
#' @param statistics The statistics to plot, of `ag`, `oc`, `ag_corrected` and `r2_holdout`.
#' @param ... Not used.
#' @return `tidy()` and `glance()` return a tibble, and `autoplot()` a ggplot. `print()` returns
#'   `x`, invisibly.
#' @name rqstats_results
NULL

#' @rdname rqstats_results
#' @export
print.rqstats_results <- function(x, ...) {
  cat("rqstats results, against ", printable(glance(x)$reference), "\n", sep = "")
  verdicts <- main_rows(x$verdicts)
  for (rows in split(verdicts, combination_ids(verdicts[c("task", "protocol")]))) {
    cat("\n", printable(rows$task[1]), ", ", rows$protocol[1], "\n", sep = "")
    measures <- paste0(printable(rows$measure), ifelse(is.na(rows$caution), "", " (caution)"))
    lists <- tapply(measures, gsub("_", " ", rows$verdict), toString)
    writeLines(strwrap(paste0(names(lists), ": ", lists), indent = 2, exdent = 4))
  }
  writeLines(c("", strwrap(paste("Tables:", toString(names(x))), exdent = 2)))
  invisible(x)
}

#' @rdname rqstats_results
#' @export
tidy.rqstats_results <- function(x, table = "contrasts", ...) {
  rows <- x[[match.arg(table, c("contrasts", "estimates", "interactions", "protocol_effects"))]]
  broom <- c(
    conf_low = "conf.low", conf_high = "conf.high", p_value = "p.value", p_holm = "adj.p.value"
  )
  known <- names(rows) %in% names(broom)
  names(rows)[known] <- broom[names(rows)[known]]
  term <- if ("measure" %in% names(rows)) rows$measure else rows$perturbation
  tibble::tibble(term = term, rows)
}

#' @rdname rqstats_results
#' @export
glance.rqstats_results <- function(x, ...) {
  manifest <- attr(x, "manifest")
  verdicts <- main_rows(x$verdicts)
  tibble::tibble(
    reference = manifest$settings$reference,
    n.tasks = length(unique(x$estimates$task)),
    n.measures = length(unique(x$estimates$measure)),
    n.clusters = max(combination_ids(x$observations[c("task", "cluster")])),
    n.better = sum(startsWith(verdicts$verdict, "better")),
    n.worse = sum(startsWith(verdicts$verdict, "worse")),
    n.cautions = sum(!is.na(verdicts$caution)),
    draws = manifest$settings$draws,
    flips = manifest$settings$flips,
    nobs = nrow(x$observations)
  )
}

#' @rdname rqstats_results
#' @export
autoplot.rqstats_results <- function(object, statistics = c("ag", "oc"), ...) {
  statistics <- match.arg(statistics, all_statistics, several.ok = TRUE)
  rows <- main_rows(tidy(object))
  rows <- rows[rows$statistic %in% statistics & rows$status == "ok", ]
  if (!nrow(rows)) {
    abort("These results have no contrasts to plot.")
  }
  rows$measure <- factor(rows$measure, rev(sorted_levels(rows$measure)))
  rows$protocol <- factor(rows$protocol, c("fixed", "adapted"))
  ggplot2::ggplot(rows, ggplot2::aes(
    .data$estimate, .data$measure, xmin = .data$conf.low, xmax = .data$conf.high,
    colour = .data$protocol, shape = .data$adj.p.value < 0.05, group = .data$protocol
  )) +
    ggplot2::geom_vline(xintercept = 0, colour = "grey60") +
    ggplot2::geom_pointrange(position = ggplot2::position_dodge(0.6), size = 0.3) +
    ggplot2::facet_grid(task ~ statistic, scales = "free") +
    ggplot2::scale_colour_manual(values = c(fixed = "#332288", adapted = "#882255")) +
    ggplot2::scale_shape_manual("Holm p < 0.05", values = c("FALSE" = 1, "TRUE" = 16)) +
    ggplot2::labs(x = "Contrast with the reference (positive favours the measure)", y = NULL)
}
