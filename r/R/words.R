# What print() says: the answers that rqstats stored with the results.

print_answers <- function(manifest) {
  say <- function(text, indent) {
    writeLines(strwrap(printable(text), indent = indent, exdent = indent + 2))
  }
  for (answer in manifest$answers) {
    cat("\n")
    say(answer$title, 0)
    say(unlist(answer$sentences), 2)
    if (nzchar(answer$to_paste)) cat("    ", printable(answer$to_paste), "\n", sep = "")
  }
}
