# What print() says.

# From the tables, so that format 1, which stores no advice, gets it too.
advice_words <- function(x, key) {
  manifest <- attr(x, "manifest")
  near <- grepl(paste0("Task '", key$task, "' is near chance"), manifest$warnings, fixed = TRUE)
  settings <- list(
    flips = manifest$settings$flips, at_chance = c(unlist(manifest$at_chance), key$task[any(near)])
  )
  clusters <- length(unique(x$observations$cluster[x$observations$task == key$task]))
  evidence <- evidence_of(x, key, clusters, settings)
  is_this <- function(one) one$task == key$task && one$protocol == key$protocol
  check <- if (any(vapply(manifest$falling_harm, is_this, TRUE))) {
    "Check the table first: task_harm mostly falls, and must be larger when the task does worse."
  }
  if (length(evidence$obstacle)) {
    return(c(check, paste0("No conclusion: ", evidence$obstacle, ".")))
  }
  measures <- unique(evidence$contrasts$measure)
  advice <- vapply(measures, advice_of, "", evidence = evidence)
  reference <- evidence$reference
  usable <- tracks(evidence, reference)
  lists <- tapply(measures, gsub("_", " ", advice), toString)
  c(
    check,
    paste(reference, if (usable) "tracks the task." else "does not track the task."),
    if (any(advice == "better")) {
      paste("Use a measure that is better than", paste0(reference, "."))
    } else if (usable) {
      paste0("Keep ", reference, ": no other measure is shown to do better.")
    } else {
      paste0("Do not rely on ", reference, ", though no other measure is shown to do better.")
    },
    sprintf("%s: %s", names(lists), lists)
  )
}

number_words <- function(x) trimws(formatC(x, 3, format = "fg", big.mark = ","))

ranged <- function(rows, form = number_words, unit = "") {
  high <- ifelse(is.na(rows$conf_high), "or more", paste("to", form(rows$conf_high)))
  interval <- ifelse(is.na(rows$conf_low), "", sprintf(" (%s %s)", form(rows$conf_low), high))
  paste0(trimws(paste(form(rows$estimate), unit)), interval)
}

in_units <- function(rows) {
  errors <- rows[rows$statistic == "rmse", ]
  if (nrow(errors)) {
    return(paste("the RMSE is", toString(paste(ranged(errors), "for", errors$target))))
  }
  percent <- function(share) sprintf("%.1f%%", 100 * share)
  paste("the accuracy is", ranged(rows[rows$statistic == "accuracy", ], percent))
}

task_words <- function(x, key) {
  rows <- x$performance[x$performance$task == key$task, ]
  clean <- paste0("On clean spectra, ", in_units(rows[rows$alpha == 0, ]), ".")
  if (key$task %in% unlist(attr(x, "manifest")$at_chance)) {
    return(clean)
  }
  own <- merge(x$tolerances[is.na(x$tolerances$measure), ], key[c("task", "protocol")])
  tried <- sapply(own$perturbation, function(one) range(rows$strength[rows$perturbation %in% one]))
  said <- cbind(
    ok = ranged(own, unit = own$unit), unavailable = "unavailable",
    below_range = paste("under", number_words(tried[1, ]), own$unit),
    above_range = paste("over", number_words(tried[2, ]), own$unit)
  )
  said <- said[cbind(seq_len(nrow(own)), match(own$status, colnames(said)))]
  lost <- paste(own$perturbation, said, collapse = "; ")
  c(clean, sprintf("It is %g%% worse at: %s.", 100 * own$tolerance[1], lost))
}

# `facts` is one of the manifest's comparisons.
method_words <- function(x, facts) {
  own <- function(table) table[table$task == facts$task & table$protocol == facts$protocol, ]
  rankings <- own(x$rankings)
  figures <- own(x$performance)
  none <- paste0("With none, ", in_units(figures[figures$method %in% "none", ]), ".")
  if (facts$at_chance) {
    return(c("No conclusion: the task cannot be told from chance, whatever the method.", none))
  }
  chosen <- rankings[rankings$recommended, ]
  winners <- rankings$method[which(rankings$p_holm < 0.05 & rankings$improvement > 0)]
  sure <- nrow(chosen) && chosen$method != "none" && facts$gain$estimate > 0 &&
    (facts$gain$p_value < 0.05 || chosen$method %in% winners)
  if (sure) {
    expected <- in_units(figures[figures$chooser %in% "task", ])
    return(c(paste0("Use ", chosen$method, ". On new clusters, expect that ", expected, "."), none))
  }
  if (length(winners)) {
    said <- "No clear choice. On the test spectra, these beat none: "
    return(c(paste0(said, first_few(winners), "."), none))
  }
  c("Nothing is shown to beat none.", none)
}
