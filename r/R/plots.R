# The plots of autoplot(), from tidy tables.

by_task <- function() ggplot2::facet_wrap(~task, scales = "free")

forest <- function(rows, label, zero = TRUE, levels = unique(rows$term[order(rows$estimate)])) {
  rows <- rows[!is.na(rows$estimate), ]
  if (!nrow(rows)) {
    abort("These results have no such estimates to plot.")
  }
  rows$term <- factor(rows$term, levels)
  tested <- "adj.p.value" %in% names(rows)
  rows$passes <- if (tested) (rows$adj.p.value < 0.05) %in% TRUE else TRUE
  ggplot2::ggplot(rows, ggplot2::aes(
    .data$estimate, .data$term, xmin = .data$conf.low, xmax = .data$conf.high,
    colour = .data$protocol, shape = .data$passes, group = .data$protocol
  )) +
    (if (zero) ggplot2::geom_vline(xintercept = 0, colour = "grey60")) +
    ggplot2::geom_pointrange(position = ggplot2::position_dodge(0.6), size = 0.3, na.rm = TRUE) +
    ggplot2::scale_shape_manual(
      "Holm p < 0.05", values = c("FALSE" = 1, "TRUE" = 16),
      guide = if (tested) "legend" else "none"
    ) +
    ggplot2::labs(x = label, y = NULL)
}

plot_contrasts <- function(rows, statistics) {
  rows <- main_rows(rows[rows$statistic %in% statistics, ])
  label <- "Contrast with the reference (positive favours the measure)"
  forest(rows, label, levels = rev(sorted_levels(rows$term))) +
    ggplot2::facet_grid(task ~ statistic, scales = "free")
}

plot_tolerances <- function(rows) {
  rows <- rows[is.na(rows$measure), ]
  rows$conf.high[is.na(rows$conf.high)] <- Inf
  label <- sprintf("Strength that makes the task %g%% worse, if reached", 100 * rows$tolerance[1])
  forest(rows, label) + ggplot2::facet_wrap(~ task + unit, scales = "free")
}

plot_performance <- function(rows, of_methods) {
  rows <- rows[rows$statistic %in% c("rmse", "accuracy") & is.na(rows$chooser), ]
  of <- ifelse(is.na(rows$target), "", paste(" of", rows$target))
  rows$figure <- paste0(rows$task, "\n", rows$statistic, of)
  if (of_methods) {
    rows$term <- rows$method
    return(forest(rows, NULL, zero = FALSE) + ggplot2::facet_wrap(~figure, scales = "free"))
  }
  clean <- rows[rows$alpha == 0, ]
  damaged <- rows[rows$alpha > 0, ]
  damaged$damage <- paste0(damaged$perturbation, "\n(", damaged$unit, ")")
  ggplot2::ggplot(damaged, ggplot2::aes(
    .data$strength, .data$estimate, ymin = .data$conf.low, ymax = .data$conf.high,
    colour = .data$protocol
  )) +
    ggplot2::geom_hline(ggplot2::aes(yintercept = .data$estimate), clean, colour = "grey60") +
    ggplot2::geom_pointrange(size = 0.1, na.rm = TRUE) +
    ggplot2::geom_line() +
    ggplot2::facet_grid(figure ~ damage, scales = "free") +
    ggplot2::labs(x = "Strength (the grey line is the clean spectra)", y = NULL)
}

plot_weights <- function(rows) {
  ggplot2::ggplot(rows, ggplot2::aes(.data$width_low, .data$estimate, colour = .data$protocol)) +
    ggplot2::geom_segment(ggplot2::aes(xend = .data$width_high, yend = .data$estimate)) +
    ggplot2::scale_x_log10() +
    by_task() +
    ggplot2::labs(x = "Width of features (cm-1)", y = "Weight")
}

plot_transfers <- function(rows) {
  rows <- rows[!is.na(rows$error), ]
  varies <- rows$standards %in% setdiff(rows$standards, c(0, NA))
  ggplot2::ggplot(rows[varies, ], ggplot2::aes(.data$standards, .data$error, colour = .data$term)) +
    ggplot2::geom_hline(
      ggplot2::aes(yintercept = .data$error, linetype = .data$term), rows[!varies, ]
    ) +
    ggplot2::geom_line() +
    ggplot2::geom_point() +
    ggplot2::facet_wrap(~ task + setup, scales = "free") +
    ggplot2::labs(x = "Standards", y = "Error", colour = NULL, linetype = NULL)
}

plot_predictions <- function(results) {
  rows <- results[["test_predictions"]]
  if (is.null(rows)) abort("These spectra have no known targets to plot against.")
  plot <- if (anyNA(rows$observed)) {
    ggplot2::ggplot(rows, ggplot2::aes(.data$observed_class, .data$predicted_class)) +
      ggplot2::geom_count()
  } else {
    ggplot2::ggplot(rows, ggplot2::aes(.data$observed, .data$predicted)) +
      ggplot2::geom_abline(colour = "grey60") +
      ggplot2::geom_point(alpha = 0.4)
  }
  plot + ggplot2::facet_wrap(~target, scales = "free") +
    ggplot2::labs(x = "Observed", y = "Predicted")
}

plot_checks <- function(rows) {
  rows$day <- factor(rows$day, rows$day)
  ggplot2::ggplot(rows, ggplot2::aes(.data$day, .data$estimate, colour = .data$verdict)) +
    ggplot2::geom_point() +
    ggplot2::scale_x_discrete(guide = ggplot2::guide_axis(angle = 35, check.overlap = TRUE)) +
    ggplot2::labs(x = NULL, y = "Change in the answers", colour = NULL)
}

plot_map <- function(results) {
  rows <- results$new_predictions
  at <- unlist(attr(results, "manifest")$positions)
  rows[at] <- lapply(rows[at], as.numeric)
  answer <- if (all(is.na(rows$predicted))) "predicted_class" else "predicted"
  rows[[answer]][rows$status != "ok"] <- NA
  plot <- if (length(at) == 1) {
    ggplot2::ggplot(rows, ggplot2::aes(.data[[at]], .data[[answer]])) +
      ggplot2::geom_point(na.rm = TRUE)
  } else {
    ggplot2::ggplot(rows, ggplot2::aes(.data[[at[1]]], .data[[at[2]]], fill = .data[[answer]])) +
      ggplot2::geom_tile()
  }
  plot + ggplot2::facet_wrap(c("target", at[-(1:2)]), scales = "free_y")
}
