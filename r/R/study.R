study_keys <- c(
  "alphas", "strengths", "perturbations", "measures", "controls", "perturbation_seed", "protocols"
)
table_keys <- c("task_grid", "strengths", "harden")
transfer_keys <- c("standards", "remedies")

#' A study from R objects
#'
#' Describes one task, for [rq_compare()], [rq_fit()], [rq_transfer()] or [rq_run()]. No number is
#' rounded on its way.
#'
#' @param spectra A numeric matrix with a spectrum in each row, or a hyperSpec object.
#' @param labels A data frame with a row for each spectrum. Rows are matched by its column
#'   `spectrum_id` or its row names, if the matrix has those row names, and otherwise by position.
#'   A hyperSpec object brings its own.
#' @param kind `"classification"`, `"regression"` or `"retrieval"`.
#' @param target The label, or labels, to predict.
#' @param ... Other keys of the task or of the study file, such as `cluster = "patient"`,
#'   `model = "lda"`, `preprocess = list("despike", list(step = "arpls", lam = 1e5))` or
#'   `strengths = list(shift = c(1, 2))`. For a comparison, also `replicates`, `clean` (a matrix)
#'   or `damage = list(perturbation = "independent_noise", alpha = 0.1)`. For a transfer, also
#'   `setup`, `home`, `standards` and `remedies`.
#' @param wavenumber The axis, in cm-1. By default, the matrix's column names.
#' @param methods For [rq_compare()], a named list: each method's steps, or a matrix of the spectra
#'   after it. By default, forty standard methods are compared.
#' @param name The task's name.
#' @return A study, of class `rqstats_study`.
#' @examples
#' wavenumber <- seq(400, 700, by = 2)
#' labels <- data.frame(sample = 1:40, amount = runif(40))
#' spectra <- outer(labels$amount, dnorm(wavenumber, 520, 5)) + rnorm(40 * 151, 0.1, 0.01)
#' rq_study(spectra, labels, "regression", "amount", cluster = "sample", wavenumber = wavenumber)
#' @export
rq_study <- function(spectra, labels = NULL, kind, target, ..., wavenumber = NULL, methods = NULL,
                     name = "task") {
  keys <- list(...)
  for (given in list(keys, methods)) {
    if (length(given) && (is.null(names(given)) || !all(nzchar(names(given))))) {
      abort("Name each key and each method, as in cluster = \"patient\".")
    }
  }
  table <- spectra_table(spectra, labels, wavenumber)
  # Other spectra of the same samples have the same ids and axis, unless they say otherwise.
  alike <- function(other) {
    same <- is.null(colnames(other)) || identical(colnames(other), colnames(spectra))
    axis <- if (same) table$wavenumber[[1]]
    spectra_table(other, table["spectrum_id"], axis)[c("spectrum_id", "wavenumber", "intensity")]
  }
  if (is_spectra(keys[["clean"]])) keys$clean <- alike(keys$clean)
  methods <- Map(function(name, one) {
    if (is_spectra(one)) list(name = name, spectra = alike(one)) else list(name = name, steps = one)
  }, names(methods), methods)
  task <- list(name = name, kind = kind, spectra = table, target = target)
  structure(class = "rqstats_study", c(
    keys[names(keys) %in% study_keys],
    list(
      task = list(c(task, keys[!names(keys) %in% c(study_keys, "damage", transfer_keys)])),
      transfer = keys[names(keys) %in% transfer_keys],
      compare = keys[names(keys) == "damage"], method = unname(methods)
    )
  ))
}

#' @export
print.rqstats_study <- function(x, ...) {
  task <- x$task[[1]]
  axis <- task$spectra$wavenumber[[1]]
  writeLines(printable(sprintf(
    "A %s study of %s: %d spectra, %d points from %g to %g cm-1.", task$kind,
    toString(task$target), nrow(task$spectra), length(axis), min(axis), max(axis)
  )))
  invisible(x)
}

is_spectra <- function(x) inherits(x, "hyperSpec") || is.matrix(x) || is.data.frame(x)

spectra_table <- function(spectra, labels, wavenumber) {
  if (inherits(spectra, "hyperSpec")) {
    if (is.null(wavenumber)) wavenumber <- raman_axis(spectra)
    if (is.null(labels)) labels <- spectra@data[names(spectra@data) != "spc"]
    spectra <- unclass(spectra@data[["spc"]])
  }
  if (is.data.frame(spectra)) spectra <- as.matrix(spectra)
  if (!is.matrix(spectra) || !is.numeric(spectra) || !is.data.frame(labels)) {
    abort("Give a numeric matrix with a data frame of labels, or a hyperSpec object.")
  }
  if (is.null(wavenumber)) {
    wavenumber <- suppressWarnings(as.numeric(sub("^X", "", colnames(spectra))))
    if (identical(wavenumber, as.numeric(seq_len(ncol(spectra))))) wavenumber <- NULL
  }
  nested <- names(Filter(function(one) is.list(one) || NCOL(one) > 1, labels))
  refuse("The spectra", c(
    if (!is.numeric(wavenumber) || length(wavenumber) != ncol(spectra) || anyNA(wavenumber)) {
      sprintf("give `wavenumber`, a number for each of the matrix's %d columns.", ncol(spectra))
    },
    if (nrow(labels) != nrow(spectra)) {
      sprintf("%d rows have %d labels. A spectrum is a row.", nrow(spectra), nrow(labels))
    },
    if (length(nested)) paste0("the label ", first_few(nested), " is no plain column. Remove it.")
  ))
  table <- matched_labels(as.data.frame(labels), rownames(spectra))
  table$wavenumber <- rep(list(as.double(wavenumber)), nrow(table))
  table$intensity <- lapply(seq_len(nrow(table)), function(row) as.double(spectra[row, ]))
  table
}

# An axis without a label is taken as it is.
raman_axis <- function(spectra) {
  label <- toString(spectra@label[[".wavelength"]])
  says <- function(pattern) grepl(pattern, label, ignore.case = TRUE)
  other_unit <- says("\\b(nm|um|mu|m?eV|[TG]Hz|px)\\b|pixel|micro|[\u00b5\u03bc]")
  is_shift <- says("cm") || says("shift|wavenumber|tilde") || !nzchar(label)
  if (other_unit || !is_shift || min(spectra@wavelength) > 7000) {
    abort(
      "The hyperSpec object's axis is in ", printable(label), ", from ", min(spectra@wavelength),
      ". Convert it to Raman shift in cm-1, or give that as `wavenumber`."
    )
  }
  spectra@wavelength
}

matched_labels <- function(labels, ids) {
  stated <- !is.null(labels[["spectrum_id"]])
  own <- if (stated) as_text(labels$spectrum_id) else rownames(labels)
  named <- stated || .row_names_info(labels) > 0
  if (named && setequal(ids, own) && !anyDuplicated(own)) {
    labels <- labels[match(ids, own), , drop = FALSE]
  } else if (stated && any(ids %in% own) && !identical(ids, own)) {
    abort("The labels have no spectrum_id ", first_few(setdiff(ids, own)), ", or have one twice.")
  } else if (stated || is.null(ids)) {
    ids <- own
  }
  table <- plain_columns(labels)
  table$spectrum_id <- enc2utf8(ids)
  table
}

# Tables go into files beside the study file, and paths are made absolute.
write_study <- function(study, folder, verb) {
  dir.create(folder)
  files <- 0
  value <- function(x, key = "") {
    if (is.data.frame(x)) {
      files <<- files + 1
      name <- paste0(key, "-", files, ".rds")
      saveRDS(x, file.path(folder, name), compress = FALSE)
      toml_text(name)
    } else if (!is.null(names(x)) && (is.list(x) || key %in% table_keys)) {
      paste0("{", toString(entries(as.list(x))), "}")
    } else if (is.list(x) || length(x) != 1) {
      paste0("[", toString(vapply(unname(as.list(x)), value, "")), "]")
    } else if (is.numeric(x) || is.logical(x)) {
      if (is.na(x)) "nan" else if (is.logical(x)) tolower(x) else tolower(sprintf("%.17g", x))
    } else {
      is_path <- key %in% c("clean", "predictions", "tuned")
      toml_text(if (is_path) normalizePath(x, "/", mustWork = FALSE) else x)
    }
  }
  entries <- function(x) {
    x <- Filter(length, x)
    paste(toml_text(names(x)), "=", unlist(Map(value, x, names(x))))
  }
  study <- unclass(study)
  if (verb == "compare") study$compare$protocols <- study[["protocols"]]
  path <- file.path(folder, "study.toml")
  writeLines(entries(study), path, useBytes = TRUE)
  path
}

toml_text <- function(text) {
  text <- gsub("([\"\\\\])", "\\\\\\1", enc2utf8(as.character(text)))
  for (code in c(1:31, 127)) {
    text <- gsub(intToUtf8(code), sprintf("\\u%04x", code), text, fixed = TRUE)
  }
  paste0("\"", text, "\"")
}
