test_that("equal x share a value, and held-out prediction steps down", {
  expect_equal(isotonic_fit(c(1, 1, 2, 3), c(0, 2, 5, 3)), c(1, 1, 4, 4))
  x <- rbind(c(1, 3), c(0, 2.5))
  expect_equal(held_out_fit(x, rbind(c(10, 30), c(1, 2))), rbind(c(1, 2), c(10, 10)))
})

test_that("the reference runs alone, on R's generator", {
  set.seed(1)
  tables <- rq_reference(harms(), draws = 20, flips = 3000)
  mine <- tables$estimates[tables$estimates$measure == "mine", ]
  expect_equal(mine$estimate[mine$statistic %in% c("ag", "oc")], c(0, 1))
  expect_equal(tables$verdicts$verdict, "better_on_both")
  set.seed(1)
  expect_identical(rq_reference(harms(), draws = 20, flips = 3000), tables)
  expect_error(rq_reference(harms()[-1, ]), "every condition")
})

test_that("a cell that lacks one measure is left out for all", {
  holed <- function(data) rq_reference(data, draws = 2, keep_incomplete = TRUE)$estimates$estimate
  expect_equal(holed(harms()[-1, ]), holed(harms()[-c(1, 73), ]))
  expect_equal(holed(within(harms(), metric_harm[1] <- NA)), holed(harms()[-1, ]))
  expect_false(isTRUE(all.equal(holed(harms()[-1, ]), holed(harms()))))
})
