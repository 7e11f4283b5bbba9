# What R must know of a folder that an earlier rqstats wrote.

upgraded <- function(manifest) {
  if (manifest$format_version < 3 || has_wrong_drift(manifest)) {
    manifest$answers <- list(list(title = "Results of an earlier rqstats", sentences = paste(
      "No advice: an earlier rqstats stored these results, and its intervals and advice have been",
      "corrected since. The tables are as it wrote them. Run it again."
    ), to_paste = ""))
  }
  manifest
}

# In a regression's `fixed` comparison, 0.2.0 applied some methods twice under drift.
has_wrong_drift <- function(manifest) {
  if (!identical(manifest$versions$rqstats, "0.2.0")) {
    return(FALSE)
  }
  regressions <- Filter(function(task) task$kind == "regression", manifest$study$tasks)
  fixed <- Filter(function(comparison) comparison$protocol == "fixed", manifest$comparisons)
  any(vapply(fixed, `[[`, "", "task") %in% vapply(regressions, `[[`, "", "name"))
}
