test_that("a fit predicts from each form of spectra, also after saveRDS", {
  skip_if_not(nzchar(Sys.which("rqstats")))
  set.seed(1)
  axis <- seq(400, 600, by = 4)
  labels <- data.frame(sample = 1:40, amount = runif(40))
  spectra <- outer(labels$amount, dnorm(axis, 520, 9)) + rnorm(40 * 51, 0.1, 0.0005)
  colnames(spectra) <- axis
  folder <- tempfile()
  study <- rq_study(spectra, labels, "regression", "amount", cluster = "sample")
  saveRDS(rq_fit(study, jobs = 1, quiet = TRUE, output = folder), file <- tempfile())
  unlink(folder, recursive = TRUE)
  model <- readRDS(file)
  new <- spectra[1:3, ]
  new[2, 7] <- NA
  found <- predict(model, new, quiet = TRUE)
  expect_equal(found$status, c("ok", "invalid", "ok"))
  expect_equal(found$predicted[-2], labels$amount[c(1, 3)], tolerance = 0.05)
  framed <- predict(model, data.frame(labels[1:3, ], new), quiet = TRUE)
  expect_identical(framed$predicted, found$predicted)
  expect_equal(tidy(attr(framed, "results"), "performance")$term, c("rmse", "bias", "r2"))
  expect_s3_class(autoplot(model), "ggplot")
})
