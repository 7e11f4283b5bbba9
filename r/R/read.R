format_version <- 4
inference_tables <- c(
  "observations", "estimates", "contrasts", "verdicts", "protocol_effects", "interactions",
  "ag_shares", "oc_pairs", "responses"
)
run_tables <- c(
  "rankings", "choices", "method_scores", "performance", "tolerances", "test_predictions",
  "tuned_weights", "clusters", "fits", "example_spectra", "metrics", "outcomes", "suspects",
  "stressed_predictions", "reliability", "coefficients", "learning_curve", "new_predictions",
  "transfers", "standards", "unknowns"
)
# What an earlier format, or another command, may lack.
later_columns <- list(
  verdicts = "advice", example_spectra = c("method", "setup"), rankings = "stressed_error",
  performance = "setup", clusters = "setup",
  new_predictions = c("similarity", "foreign", "extreme")
)
model_files <- c("manifest.json", "model.json", "model.npz")

#' Read a result folder
#'
#' Every table is checked against the schema that Python uses, and against its digest in the
#' manifest. The table `perturbed` holds lists, and is left on disk; `arrow::read_parquet()` reads
#' it.
#'
#' @param dir A folder that rqstats wrote.
#' @return A list of data frames, of class `rqstats_results`. Its attribute `manifest` holds the
#'   settings, versions and warnings.
#' @examplesIf nzchar(Sys.which("rqstats"))
#' folder <- tempfile()
#' system2("rqstats", c("example", folder))
#' rq_infer(file.path(folder, "observations.parquet"), output = file.path(folder, "results"))
#' head(read_rqstats(file.path(folder, "results"))$verdicts)
#' @export
read_rqstats <- function(dir) {
  path <- file.path(dir, "manifest.json")
  if (!file.exists(path)) {
    abort(dir, " is not a result folder: it has no manifest.json.")
  }
  manifest <- reading(path, jsonlite::read_json(path))
  if (!is.list(manifest) || !is.numeric(manifest$format_version)) {
    abort(path, " is not the manifest of a result folder. Run the analysis again.")
  }
  if (manifest$format_version > format_version) {
    abort(dir, " has format version ", manifest$format_version, ". Upgrade rqstats to read it.")
  }
  check_manifest(path, manifest)
  if (is.null(manifest[["command"]]) && length(manifest$comparisons)) manifest$command <- "compare"
  stored <- run_tables[paste0(run_tables, ".parquet") %in% names(manifest$files)]
  tables <- Map(function(name) {
    path <- file.path(dir, paste0(name, ".parquet"))
    table <- reading(path, as.data.frame(nanoparquet::read_parquet(path)))
    table <- checked_table(table, name, path, setdiff(later_columns[[name]], names(table)))
    if (!identical(cli::hash_file_sha256(path.expand(path)), manifest$files[[basename(path)]])) {
      abort(path, " has changed: its digest is not the manifest's. Restore it, or run again.")
    }
    table
  }, c(inference_tables, stored))
  model <- read_model(dir, manifest)
  structure(tables, manifest = manifest, model = model, class = "rqstats_results")
}

# As bytes, so that saveRDS() keeps the model after its folder has gone.
read_model <- function(dir, manifest) {
  if (identical(manifest$command, "fit")) {
    Map(function(name) {
      path <- file.path(dir, name)
      reading(path, readBin(path, "raw", file.size(path)))
    }, model_files)
  }
}

# From format 3, its second line holds the digest of the others.
check_manifest <- function(path, manifest) {
  if (manifest$format_version >= 3 || !is.null(manifest[["digest"]])) {
    others <- paste(readLines(path, warn = FALSE)[-2], collapse = "\n")
    if (!identical(cli::hash_sha256(others), manifest[["digest"]])) {
      abort(path, " has changed since rqstats wrote it. Restore it, or run again.")
    }
  }
}

reading <- function(path, value) {
  tryCatch(value, error = function(error) {
    abort(path, " cannot be read (", conditionMessage(error), "). Restore it, or run again.")
  })
}
