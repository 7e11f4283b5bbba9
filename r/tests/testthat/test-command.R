test_that("a data frame goes through Python to tidy tables and a plot", {
  needs_command()
  folder <- tempfile()
  data <- harms()
  names(data)[1] <- "patient"
  results <- rq_infer(
    data, draws = 20, flips = 1e5, column = c(cluster = "patient"), quiet = TRUE, output = folder
  )
  tidied <- tidy(results)
  expect_s3_class(tidied, "tbl_df")
  expect_contains(names(tidied), c("term", "estimate", "conf.low", "conf.high", "p.value"))
  own <- rq_reference(harms(), draws = 20)$contrasts
  expect_equal(tidied$estimate, own$estimate)
  expect_equal(tidied$adj.p.value, own$p_holm)
  expect_equal(nrow(tidy(results, "protocol_effects")), 0)
  expect_equal(c(glance(results)$n.clusters, glance(results)$n.better), c(12, 1))
  expect_equal(sort(ggplot2::layer_data(autoplot(results), 2)$x), sort(own$estimate[1:2]))
  expect_output(print(results), "Use mine. mse does not track the task")
  expect_equal(glance(results)$n.advised, 1)

  results$contrasts$p_holm[2] <- 0.5
  nanoparquet::write_parquet(results$contrasts, file.path(folder, "contrasts.parquet"))
  expect_error(read_rqstats(folder), "contrasts.parquet has changed", class = "rqstats_error")
  results$contrasts$p_holm[2] <- 1.5
  nanoparquet::write_parquet(results$contrasts, file.path(folder, "contrasts.parquet"))
  expect_error(read_rqstats(folder), "p_holm is too large in row 2", class = "rqstats_error")
  writeLines('{"format_version": 99}', file.path(folder, "manifest.json"))
  expect_error(read_rqstats(folder), "Upgrade")
})

test_that("the command's errors and warnings become conditions", {
  needs_command()
  error <- expect_error(rq_infer(harms()[-1, ]), "cluster '99995', noise", class = "rqstats_error")
  expect_equal(error$status, 2)
  expect_error(rq_run("absent.toml"), "^absent.toml: there is no such file")
  expect_error(rq_infer(harms(), drows = 3), "--draws")
  expect_warning(rq_infer(harms(1:9), quiet = TRUE), "only 9 clusters", class = "rqstats_warning")
})

test_that("a missing command is explained", {
  old <- options(rqstats.command = "no-such-command")
  on.exit(options(old))
  expect_error(rq_infer(harms()), "not on the PATH", class = "rqstats_error")
})

test_that("a study that cannot decide is not told to keep its reference", {
  needs_command()
  printed <- function(data) {
    toString(utils::capture.output(suppressWarnings(rq_infer(data, draws = 20, quiet = TRUE))))
  }
  expect_match(printed(harms(1:4)), "No conclusion: 4 clusters are too few")
  wrong <- printed(transform(harms(), task_harm = -task_harm))
  expect_match(wrong, "task_harm mostly falls.*mse does not track")
  expect_no_match(wrong, "Keep")
})
