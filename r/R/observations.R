#' Check a harm table and write it
#'
#' Ids become text, and the optional columns get their defaults. No digit is lost.
#'
#' @param data A data frame with `cluster`, `perturbation`, `alpha`, `measure`, `metric_harm` and
#'   `task_harm`. `task`, `protocol`, `grid` and `moves_axis` are optional.
#' @param path A file's path, ending in `.parquet` or `.csv`.
#' @param keep_incomplete Allow cells that are missing.
#' @return `path`, invisibly.
#' @examples
#' harms <- expand.grid(cluster = 1:3, perturbation = c("noise", "shift"), alpha = 0.1)
#' harms <- cbind(harms, measure = "mse", metric_harm = 1:6 / 7, task_harm = 1:6 / 3)
#' write_observations(harms, tempfile(fileext = ".parquet"))
#' @export
write_observations <- function(data, path, keep_incomplete = FALSE) {
  table <- checked_observations(data, keep_incomplete)
  if (grepl("[.]parquet$", path, ignore.case = TRUE)) {
    nanoparquet::write_parquet(table, path)
  } else if (grepl("[.]csv$", path, ignore.case = TRUE)) {
    cells <- lapply(table, function(values) {
      if (is.character(values)) {
        paste0("\"", gsub("\"", "\"\"", values), "\"")
      } else {
        sprintf(if (is.double(values)) "%.17g" else "%s", values)
      }
    })
    lines <- c(paste(names(table), collapse = ","), do.call(paste, c(cells, sep = ",")))
    writeLines(lines, path, useBytes = TRUE)
  } else {
    abort(path, ": end the name with .parquet or .csv.")
  }
  invisible(path)
}

checked_observations <- function(data, keep_incomplete = FALSE) {
  data <- with_defaults(data)
  if (keep_incomplete && !is.null(data$task_harm)) data <- data[!is.na(data$task_harm), ]
  table <- checked_table(data, "observations", "The harm table")
  numbers <- c("alpha", "metric_harm", "task_harm")
  table[numbers] <- lapply(table[numbers], as.double)
  perturbed <- table[table$alpha > 0, ]
  task <- combination_ids(perturbed["task"])
  problems <- c(
    if (!nrow(perturbed)) "there are no rows with alpha above 0.",
    unlist(lapply(split(perturbed, task), design_problems, keep_incomplete))
  )
  refuse("The harm table", problems)
  table
}

design_problems <- function(rows, keep_incomplete) {
  levels <- function(columns) max(combination_ids(rows[columns]))
  cells <- prod(vapply(list("protocol", "grid", "measure", c("perturbation", "alpha")), levels, 0))
  clusters <- unique(rows$cluster)
  short <- clusters[tabulate(match(rows$cluster, clusters)) < cells]
  cell <- combination_ids(rows[c("protocol", "cluster", "perturbation", "alpha")])
  gap <- abs(rows$task_harm - rows$task_harm[match(cell, cell)])
  differing <- rownames(rows)[gap > 1e-12 * max(abs(rows$task_harm))]
  c(
    if (length(short) && !keep_incomplete) {
      paste0("cluster ", first_few(short), " lacks a condition or a measure. See keep_incomplete.")
    },
    if (length(differing)) {
      paste0("task_harm differs between measures in row ", first_few(differing), ".")
    },
    if (length(clusters) < 2) "at least two clusters are needed.",
    if (levels("perturbation") < 2) "at least two perturbations are needed."
  )
}
