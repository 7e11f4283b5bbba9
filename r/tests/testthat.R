library(testthat)
library(rqstats)

test_check("rqstats")
