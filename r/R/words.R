# What print() says: the answers that rqstats stored with the results.

print_answers <- function(manifest) {
  say <- function(text, indent) {
    writeLines(strwrap(printable(text), indent = indent, exdent = indent + 2))
  }
  if (manifest$format_version < 3) {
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
