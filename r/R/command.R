#' Run rqstats from R
#'
#' These call the `rqstats` command, which must be on the `PATH` or named by
#' `options(rqstats.command = )`. Its errors become conditions of class `rqstats_error`, with the
#' exit `status`, and its warnings conditions of class `rqstats_warning`.
#'
#' @param data A harm table, as a data frame or a file's path.
#' @param study A study from [rq_study()], or the path of a study file. With `target` and `cluster`,
#'   `rq_fit()` also takes spectra with their labels, as [predict.rqstats_results()] does.
#' @param ... The command's options, with `_` for `-`: `reference = "mae"`, `draws = 500`,
#'   `tune = TRUE`, `column = c(cluster = "patient")`, `plugin = "mine.py"`.
#' @param wavenumber The axis of spectra that are given as an R object, in cm-1.
#' @param output The result folder. By default, a temporary one.
#' @return The results, as from [read_rqstats()]. Those of `rq_fit()` hold the model, for
#'   [predict.rqstats_results()].
#' @examplesIf nzchar(Sys.which("rqstats"))
#' harms <- expand.grid(
#'   cluster = 1:12, perturbation = c("noise", "shift"), alpha = 1:3, measure = c("mse", "mine")
#' )
#' harms$task_harm <- with(harms, alpha * (1 + (perturbation == "shift")) + cluster / 20)
#' harms$metric_harm <- with(harms, ifelse(measure == "mine", task_harm, alpha))
#' results <- rq_infer(harms, draws = 200)
#' tidy(results)
#' glance(results)
#' autoplot(results)
#' @export
rq_infer <- function(data, ..., output = tempfile("rqstats")) {
  if (is.data.frame(data)) {
    path <- tempfile("data", fileext = ".parquet")
    on.exit(unlink(path))
    nanoparquet::write_parquet(plain_columns(data), path)
    data <- path
  }
  run_command("infer", data, output, list(...))
}

#' @rdname rq_infer
#' @export
rq_run <- function(study, ..., output = tempfile("rqstats")) {
  run_study("run", study, output, list(...))
}

#' @rdname rq_infer
#' @export
rq_compare <- function(study, ..., output = tempfile("rqstats")) {
  run_study("compare", study, output, list(...))
}

#' @rdname rq_infer
#' @export
rq_fit <- function(study, ..., wavenumber = NULL, output = tempfile("rqstats")) {
  if (inherits(study, "rqstats_study")) {
    return(run_study("fit", study, output, list(...)))
  }
  with_files(study, wavenumber, function(files) {
    run_command("fit", files[1], output, list(...), files[-1])
  })
}

#' @rdname rq_infer
#' @export
rq_transfer <- function(study, ..., output = tempfile("rqstats")) {
  run_study("transfer", study, output, list(...))
}

run_study <- function(verb, study, output, options) {
  if (inherits(study, "rqstats_study")) {
    folder <- tempfile("study")
    on.exit(unlink(folder, recursive = TRUE))
    study <- write_study(study, folder, verb)
  }
  run_command(verb, study, output, options)
}

plain_columns <- function(table) {
  plain <- lapply(table, function(one) {
    if (is.object(one) || is.character(one)) as_text(one) else one
  })
  list2DF(plain, nrow(table))
}

as_flags <- function(options) {
  if (length(options) && (is.null(names(options)) || !all(nzchar(names(options))))) {
    abort("Name each option, as in draws = 500.")
  }
  unlist(use.names = FALSE, Map(function(name, value) {
    flag <- paste0("--", gsub("_", "-", name))
    if (is.null(value) || isFALSE(value)) {
      NULL
    } else if (isTRUE(value)) {
      flag
    } else if (name %in% c("crop", "map")) {
      c(flag, as_text(value))
    } else {
      paste0(flag, "=", if (name == "column") paste0(names(value), "="), as_text(value))
    }
  }, names(options), options))
}

run_command <- function(verb, input, output, options, spectra = character()) {
  command <- Sys.which(path.expand(getOption("rqstats.command", "rqstats")))
  if (!nzchar(command)) {
    abort(
      "The rqstats command is not on the PATH. Install the Python package, or set ",
      "options(rqstats.command = \"path/to/rqstats\").", status = 3L
    )
  }
  if (!is.character(input) || length(input) != 1) {
    abort("Give ", if (verb == "infer") "a data frame" else "an rq_study()", " or one file's path.")
  }
  output <- path.expand(output)
  failed <- FALSE
  done <- processx::run(
    command, c(verb, as_flags(c(options, output = output)), "--", path.expand(c(input, spectra))),
    error_on_status = FALSE, encoding = "UTF-8", env = c("current", PYTHONIOENCODING = "utf-8"),
    stderr_line_callback = function(line, ...) {
      failed <<- failed || grepl("^(Error|Usage): ", line)
      if (!failed && !startsWith(line, "Warning: ")) message(line)
    }
  )
  has_verdict <- verb == "check" && done$status == 1 && !failed
  if (done$status != 0 && !has_verdict) {
    abort(trimws(sub("(?s)^(.*?\n)??Error: ", "", done$stderr, perl = TRUE)), status = done$status)
  }
  results <- read_rqstats(output)
  for (text in attr(results, "manifest")$warnings) {
    warning(warningCondition(printable(text), class = "rqstats_warning"))
  }
  results
}
