# What print() says: the answers that rqstats stored with the results.

# In a regression's `fixed` comparison, 0.2.0 applied some methods twice under drift.
has_wrong_drift <- function(manifest) {
  if (!identical(manifest$versions$rqstats, "0.2.0")) {
    return(FALSE)
  }
  regressions <- Filter(function(task) task$kind == "regression", manifest$study$tasks)
  fixed <- Filter(function(comparison) comparison$protocol == "fixed", manifest$comparisons)
  any(vapply(fixed, `[[`, "", "task") %in% vapply(regressions, `[[`, "", "name"))
}

print_answers <- function(manifest) {
  say <- function(text, indent) {
    writeLines(strwrap(printable(text), indent = indent, exdent = indent + 2))
  }
  if (manifest$format_version < 3 || has_wrong_drift(manifest)) {
    cat("\n")
    say(indent = 0, paste(
      "No advice: an earlier rqstats stored these results, and its intervals and advice have been",
      "corrected since. The tables are as it wrote them. Run it again."
    ))
    return(invisible())
  }
  for (answer in manifest$answers) {
    cat("\n")
    say(answer$title, 0)
    say(unlist(answer$sentences), 2)
    if (nzchar(answer$to_paste)) cat("    ", printable(answer$to_paste), "\n", sep = "")
  }
}
