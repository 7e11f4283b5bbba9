#' Predict new spectra, and say of each whether to trust it
#'
#' @param object What [rq_fit()] returned, or [read_rqstats()] of a folder that `rqstats fit` wrote.
#' @param newdata A numeric matrix with a spectrum in each row, one spectrum, a hyperSpec object,
#'   the paths of files or folders, or a data frame. In a data frame the spectra are a matrix
#'   column, or the columns that are named by their wavenumbers.
#' @param wavenumber The axis, in cm-1. By default, the column names.
#' @param ... Options of `rqstats predict`, such as `plugin = "mine.py"` or `laser_nm = 785`.
#' @param check What [rq_check()] returned for this model, or its folder, to follow.
#' @param output The result folder. By default, a temporary one.
#' @return The table `new_predictions`, with a row for each spectrum and target. Its attribute
#'   `results` has the whole folder, with a library's hit lists in `matches`, and any validation.
#' @examplesIf nzchar(Sys.which("rqstats"))
#' wavenumber <- seq(400, 700, by = 2)
#' labels <- data.frame(sample = 1:40, amount = runif(40))
#' spectra <- outer(labels$amount, dnorm(wavenumber, 520, 5)) + rnorm(40 * 151, 0.1, 0.001)
#' colnames(spectra) <- wavenumber
#' model <- rq_fit(rq_study(spectra, labels, "regression", "amount", cluster = "sample"), jobs = 1)
#' predict(model, spectra[1:2, ])
#' @export
predict.rqstats_results <- function(object, newdata, wavenumber = NULL, ..., check = NULL,
                                    output = tempfile("rqstats")) {
  if (missing(newdata)) abort("Give `newdata`. The training spectra's are in `test_predictions`.")
  folder <- tempfile("stored")
  on.exit(unlink(folder, recursive = TRUE))
  model <- stored_folder(object, "model", folder)
  options <- list(..., check = stored_folder(check, "check", folder))
  results <- with_files(newdata, wavenumber, function(files) {
    run_command("predict", model, output, options, files)
  })
  structure(results$new_predictions, results = results)
}

#' Check whether the instrument is still fit for a model
#'
#' @param spectra The check sample's spectra, as `newdata` of [predict.rqstats_results()]. The label
#'   `day` names the occasions.
#' @param model What [rq_fit()] returned, or the folder of a model.
#' @param reference The days of the calibration, three or more. A name may hold `*`.
#' @param ... Options of `rqstats check`, such as `standard = "polystyrene"` or
#'   `from_name = "{day}_*"`.
#' @inheritParams predict.rqstats_results
#' @return The results, with the tables `checks` and `check_errors`, or `bands`. The verdict `stop`
#'   is no error: look at the last row of `checks`.
#' @examplesIf nzchar(Sys.which("rqstats"))
#' wavenumber <- seq(400, 700, by = 0.5)
#' silicon <- dnorm(wavenumber, 521, 3) + rnorm(601, 0, 0.001)
#' rq_check(silicon, wavenumber = wavenumber, standard = "silicon")$bands
#' @export
rq_check <- function(spectra, model = NULL, reference = NULL, ..., wavenumber = NULL,
                     output = tempfile("rqstats")) {
  folder <- tempfile("stored")
  on.exit(unlink(folder, recursive = TRUE))
  model <- stored_folder(model, "model", folder)
  options <- list(model = model, reference = reference, ...)
  with_files(spectra, wavenumber, function(files) {
    run_command("check", files[1], output, options, files[-1])
  })
}

# The folder of a model or a check. Results hold its files, since their own folder may be gone.
stored_folder <- function(x, what, scratch) {
  if (is.null(x) || is.character(x)) {
    return(if (length(x)) path.expand(x))
  }
  files <- attr(x, what, exact = TRUE)
  maker <- c(model = "rq_fit()", check = "rq_check()")[[what]]
  if (is.null(files)) abort("These results hold no ", what, ". ", maker, " keeps one.")
  folder <- file.path(scratch, what)
  dir.create(folder, recursive = TRUE)
  for (name in names(files)) writeBin(files[[name]], file.path(folder, name))
  folder
}

# Call `use` with the paths of these spectra, which are saved for it if they are an R object.
with_files <- function(spectra, wavenumber, use) {
  if (is.character(spectra) && !is.matrix(spectra)) {
    return(use(spectra))
  }
  path <- tempfile("spectra", fileext = ".rds")
  on.exit(unlink(path))
  saveRDS(new_spectra(spectra, wavenumber), path, compress = FALSE)
  use(path)
}

new_spectra <- function(x, wavenumber) {
  if (inherits(x, "hyperSpec")) {
    return(spectra_table(x, NULL, wavenumber))
  }
  if (is.numeric(x) && is.null(dim(x))) x <- t(x)
  if (!is.data.frame(x)) {
    return(spectra_table(x, data.frame(spectrum_id = row_ids(x)), wavenumber))
  }
  x <- as.data.frame(x)
  if (is.list(x[["intensity"]])) {
    return(x)
  }
  is_matrix <- vapply(x, is.matrix, TRUE)
  is_point <- grepl("^X?-?[0-9.]+$", names(x)) | length(wavenumber) == ncol(x)
  spectra <- if (sum(is_matrix) == 1) unclass(x[[which(is_matrix)]]) else as.matrix(x[is_point])
  labels <- x[if (sum(is_matrix) == 1) !is_matrix else !is_point]
  if (is.null(labels[["spectrum_id"]])) labels$spectrum_id <- rownames(x)
  rownames(spectra) <- NULL
  spectra_table(spectra, labels, wavenumber)
}

row_ids <- function(x) if (is.null(rownames(x))) as.character(seq_len(NROW(x))) else rownames(x)
