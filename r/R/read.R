format_version <- 4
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
  manifest <- upgraded(manifest)
  schemas <- result_schemas()
  tables <- Map(function(name, schema) {
    path <- file.path(dir, paste0(name, ".parquet"))
    if (!basename(path) %in% names(manifest$files)) {
      return(if (schema$rqstats$inResults == "always") empty_table(schema))
    }
    table <- reading(path, as.data.frame(nanoparquet::read_parquet(path)))
    table <- checked_table(table, name, path, setdiff(schema$rqstats$laterFields, names(table)))
    if (!identical(cli::hash_file_sha256(path.expand(path)), manifest$files[[basename(path)]])) {
      abort(path, " has changed: its digest is not the manifest's. Restore it, or run again.")
    }
    table
  }, names(schemas), schemas)
  tables <- Filter(Negate(is.null), tables)
  structure(
    tables, manifest = manifest, class = "rqstats_results",
    model = if (!is.null(manifest$files[["model.json"]])) read_bytes(dir, model_files),
    check = if (!is.null(manifest[["check"]])) read_bytes(dir, "manifest.json")
  )
}

# So that saveRDS() keeps a model or a check after its folder has gone.
read_bytes <- function(dir, names) {
  Map(function(name) {
    path <- file.path(dir, name)
    reading(path, readBin(path, "raw", file.size(path)))
  }, names)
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
