test_that("factors, tibbles, data.tables and numeric ids are written alike, with every digit", {
  written <- function(data) {
    nanoparquet::read_parquet(write_observations(data, tempfile(fileext = ".parquet")))
  }
  plain <- written(harms())
  expect_identical(plain$task_harm, harms()$task_harm)
  expect_true("100000" %in% plain$cluster)
  expect_identical(written(tibble::as_tibble(harms(as.double(99995:100006)))), plain)
  skip_if_not_installed("data.table")
  expect_identical(written(data.table::as.data.table(harms())), plain)
})

test_that("a faulty table is refused with its place", {
  refused <- function(data, words) {
    path <- tempfile(fileext = ".csv")
    expect_error(write_observations(data, path), words, class = "rqstats_error")
  }
  refused(harms()[-2, ], "cluster 99996 lacks")
  refused(rbind(harms(), harms()[1, ]), "row 145 is a duplicate")
  refused(within(harms(), task_harm[3] <- NA), "task_harm is NA in row 3")
  refused(within(harms(), task_harm[3] <- 9), "task_harm differs")
  refused(within(harms(), protocol <- "c"), "not one of fixed, adapted")
  refused(within(harms(), rm(alpha)), "'alpha' is missing")
})

test_that("values need their clean row and every condition", {
  values <- expand.grid(spectrum_id = 1:4, perturbation = c("noise", "shift"), alpha = 0:1)
  values <- transform(values, cluster = spectrum_id %% 2, psnr = 9 - alpha, score = 2 * alpha)
  better <- c(score = "lower", psnr = "higher")
  built <- as_observations(values, better)
  expect_equal(c(unique(built$metric_harm), unique(built$task_harm)), c(1, 2))
  expect_error(as_observations(values[-c(1, 5), ], better), "1 have no row at alpha 0")
  expect_error(as_observations(values[-16, ], better), "4 lack a condition")
  expect_error(as_observations(values, c(score = "lower", psnr = "up")), "better needs")
})
