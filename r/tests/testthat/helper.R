# `mine` is the task harm itself, and `mse` is blind to the kind of damage.
harms <- function(clusters = 99995:100006) {
  table <- expand.grid(
    cluster = clusters, perturbation = c("noise", "shift"), alpha = 1:3 / 10,
    measure = c("mse", "mine")
  )
  shifted <- table$perturbation == "shift"
  table$task_harm <- table$alpha * (1 + 3 * shifted) + as.integer(factor(table$cluster)) / 70
  table$metric_harm <- ifelse(table$measure == "mine", table$task_harm, table$alpha)
  table
}

needs_command <- function() {
  testthat::skip_if_not(nzchar(Sys.which("rqstats")), "the rqstats command is not on the PATH")
}

wavenumber <- seq(400, 700, by = 2)
labels <- data.frame(sample = rep(1:20, each = 3), amount = rep(1:20 / 7, each = 3))
set.seed(1)
spectra <- outer(labels$amount, dnorm(wavenumber, 520, 6)) + rnorm(60 * 151, 0.5, 0.05)
