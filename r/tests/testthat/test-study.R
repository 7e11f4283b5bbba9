study_of <- function(x, with = labels, ...) {
  rq_study(x, with, "regression", "amount", cluster = "sample", ...)
}

table_of <- function(...) study_of(...)$task[[1]]$spectra

test_that("a matrix, its column names and a hyperSpec object give the same spectra", {
  plain <- table_of(spectra, wavenumber = wavenumber)
  expect_identical(table_of(`colnames<-`(spectra, wavenumber)), plain)
  slots <- c(wavelength = "numeric", data = "data.frame", label = "list")
  hyper <- methods::setClass("hyperSpec", slots = slots, where = environment())
  object <- hyper(wavelength = wavenumber, data = data.frame(labels, spc = I(spectra)))
  expect_identical(table_of(object, NULL), plain)
  for (label in list(expression(lambda / nm), expression(lambda / (mu * m)), "E / eV", "pixel")) {
    object@label <- list(.wavelength = label)
    expect_error(table_of(object, NULL), "Convert it to Raman shift", class = "rqstats_error")
  }
  object@label <- list(.wavelength = expression(Delta * tilde(nu) / cm^-1))
  expect_identical(table_of(object, NULL), plain)
})

test_that("labels follow their ids, and shapes must agree", {
  named <- `dimnames<-`(spectra, list(paste0("s", 1:60), wavenumber))
  shuffled <- cbind(labels, spectrum_id = rownames(named))[60:1, ]
  expect_identical(table_of(named, shuffled)$amount, labels$amount)
  shuffled$spectrum_id[1] <- "other"
  expect_error(table_of(named, shuffled), "no spectrum_id s60")
  expect_error(table_of(t(spectra), wavenumber = wavenumber), "A spectrum is a row")
  expect_error(table_of(spectra), "give `wavenumber`")
})

test_that("a study is run, tuned and compared, and every table is tidied and drawn", {
  needs_command()
  name <- "a \"b\" \\ </c>\t\u00fc"
  truth <- outer(labels$amount, dnorm(wavenumber, 520, 6)) + 0.5 + rnorm(60 * 151, 0, 0.001)
  study <- study_of(
    spectra, wavenumber = wavenumber, name = name, alphas = c(0.1, 0.8), replicates = "sample",
    measures = c("mse", "w1"),
    methods = list(smooth = list(step = "savgol", window = c(5, 9)), net = truth)
  )
  results <- rq_run(study, tune = TRUE, draws = 40, jobs = 1, quiet = TRUE)
  expect_equal(unique(results$performance$task), name)
  expect_setequal(results$test_predictions$observed, labels$amount)
  expect_output(print(summary(results)), "the RMSE is.*rises by 10%.*tuned_weights")
  expect_warning(
    expect_warning(compared <- rq_compare(study, draws = 40, jobs = 1, quiet = TRUE), "trained on"),
    "compare ignores the study's `alphas`"
  )
  expect_output(print(compared), "Use net")
  expect_equal(tidy(compared)$estimate, compared$rankings$improvement)
  expect_equal(glance(compared)$n.clusters, 20)
  expect_equal(summary(compared)$rankings$method[1], "net")
  drawn <- function(x, table, layer = 2) ggplot2::layer_data(autoplot(x, table = table), layer)
  expect_setequal(drawn(compared, "rankings")$x, compared$rankings$improvement)
  expect_setequal(drawn(compared, "choices")$x, compared$choices$regret[-(1:2)])
  expect_equal(nrow(drawn(compared, "performance", 1)), 4)
  expect_equal(nrow(drawn(results, "performance")), 20)
  expect_in(drawn(results, "tolerances")$x, results$tolerances$estimate)
  expect_setequal(drawn(results, "tuned_weights", 1)$y, results$tuned_weights$weight)
  expect_error(tidy(results, "rankings"), "no table rankings")
})
