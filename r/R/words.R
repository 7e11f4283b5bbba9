# What print() says: the answers that rqstats stored with the results.

print_answers <- function(manifest) {
  say <- function(text, indent) {
    writeLines(strwrap(printable(text), indent = indent, exdent = indent + 2))
  }
  for (answer in manifest$answers) {
    cat("\n")
    say(answer$title, 0)
    if (length(answer$table)) {
      cells <- do.call(rbind, lapply(answer$table, function(row) printable(unlist(row))))
      writeLines(paste(" ", apply(apply(cells, 2, format), 1, paste, collapse = "  ")))
    }
    say(unlist(answer$sentences), 2)
    for (line in strsplit(answer$to_paste, "\n")[[1]]) cat("    ", printable(line), "\n", sep = "")
  }
}
