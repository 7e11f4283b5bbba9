# The reference implementation: from a table of observations to the matrices of each task.

sorted_levels <- function(text) sort(unique(text), method = "radix")

# Factors by their labels, and whole numbers without an exponent.
as_text <- function(values) {
  if (inherits(values, "integer64")) loadNamespace("bit64") # or its bits would be read as doubles
  text <- if (is.double(values) && !is.object(values)) sprintf("%.15g", values) else values
  enc2utf8(ifelse(is.na(values), NA_character_, as.character(text)))
}

# Ids as text, alphas rounded, and the optional columns filled in.
with_defaults <- function(table) {
  table <- as.data.frame(table)
  defaults <- list(task = "task", protocol = "fixed", grid = "native")
  for (name in setdiff(names(defaults), names(table))) {
    table[[name]] <- rep(defaults[[name]], nrow(table))
  }
  ids <- c(names(defaults), "cluster", "perturbation", "measure", "spectrum_id", "split")
  for (name in intersect(ids, names(table))) {
    table[[name]] <- as_text(table[[name]])
  }
  for (name in names(Filter(function(one) inherits(one, "integer64"), table))) {
    table[[name]] <- as.numeric(as_text(table[[name]]))
  }
  if (is.null(table[["moves_axis"]]) && !is.null(table[["perturbation"]])) {
    table$moves_axis <- tolower(table$perturbation) %in% c("shift", "warp")
  }
  if (is.numeric(table[["alpha"]])) {
    table$alpha <- signif(table$alpha, 12)
  }
  table
}

# The option's name for a measure, as the table spells it.
find_measure <- function(name, measures) {
  alike <- which(tolower(measures) == tolower(name))
  if (length(alike) == 1) alike else match(name, measures)
}

# One whole number for each distinct combination, whatever text the columns hold.
combination_ids <- function(columns) {
  keys <- do.call(paste, unname(lapply(columns, function(one) match(one, unique(one)))))
  match(keys, unique(keys))
}

# The rows of the cells that lack nothing, in the clusters that still have a pair of perturbations.
# A measure with no value at all, in a protocol and grid, is only unavailable there.
whole_cells <- function(rows) {
  distinct <- function(ids, groups, counted) {
    stats::ave(ifelse(counted, ids, NA), groups, FUN = function(v) sum(!is.na(unique(v))))
  }
  cell <- combination_ids(rows[c("cluster", "perturbation", "alpha")])
  series <- combination_ids(rows[c("protocol", "grid", "measure")])
  analysis <- combination_ids(rows[c("protocol", "grid")])
  harmed <- !is.na(rows$task_harm)
  valued <- !is.na(rows$metric_harm)
  whole <- distinct(series, cell, valued & harmed) == length(unique(series[valued])) &
    distinct(analysis, cell, harmed) == max(analysis)
  kinds <- distinct(combination_ids(rows["perturbation"]), combination_ids(rows["cluster"]), whole)
  rows[whole & kinds > 1, ]
}

# NA marks a missing cell.
# `x[[protocol]][[grid]]` is a list of matrices, one for each measure; `y[[protocol]]` is one.
task_design <- function(rows, settings) {
  if (isTRUE(settings$keep_incomplete)) rows <- whole_cells(rows)
  rows <- rows[order(rows$perturbation, rows$alpha, method = "radix"), ]
  clusters <- sorted_levels(rows$cluster)
  measures <- sorted_levels(rows$measure)
  rows$column <- combination_ids(rows[c("perturbation", "alpha")])
  conditions <- rows[!duplicated(rows$column), c("perturbation", "alpha", "moves_axis")]
  as_matrices <- function(these, column) {
    lapply(measures, function(measure) {
      own <- these[these$measure == measure, ]
      harm <- matrix(NA_real_, length(clusters), nrow(conditions))
      at <- match(own$cluster, clusters) + nrow(harm) * (own$column - 1)
      complete <- length(at) == length(harm) && !anyNA(own$task_harm)
      if (anyDuplicated(at) || !(complete || isTRUE(settings$keep_incomplete))) {
        stop(
          "Every cluster needs every condition, once, for every measure. ",
          "To use the cells that are present, set keep_incomplete = TRUE.", call. = FALSE
        )
      }
      harm[at] <- own[[column]]
      harm
    })
  }
  tie <- function(harm, gap = 0) if (settings$exact_ties) harm else chain_ties(harm, gap)
  grids <- intersect(c("native", "common"), rows$grid)
  x <- y <- list()
  for (protocol in intersect(c("fixed", "adapted"), rows$protocol)) {
    parts <- Map(function(grid) rows[rows$protocol == protocol & rows$grid == grid, ], grids)
    x[[protocol]] <- lapply(parts, function(part) lapply(as_matrices(part, "metric_harm"), tie))
    copies <- do.call(c, lapply(parts, as_matrices, "task_harm"))
    harm <- do.call(pmin, c(unname(copies), na.rm = TRUE))
    y[[protocol]] <- tie(harm, 1e-12 * max(abs(harm), na.rm = TRUE))
  }
  reference <- find_measure(settings$reference, measures)
  if (is.na(reference)) {
    stop("The reference must be one of: ", toString(measures), ".", call. = FALSE)
  }
  list(
    task = rows$task[1], clusters = clusters, measures = measures, conditions = conditions,
    reference = reference, focus = find_measure(settings$focus, measures), x = x, y = y,
    of_methods = isTRUE(settings$of_methods),
    views = views_of(conditions, !is.na(y[[1]]), grids, settings$controls)
  )
}

# The main analysis first, then the controls that differ from it and have two perturbations.
views_of <- function(conditions, present, grids, controls) {
  stays <- !conditions$moves_axis
  kind <- conditions$perturbation[stays]
  present <- present[, stays, drop = FALSE]
  present <- present[has_pair(present, kind), , drop = FALSE]
  clusters <- vapply(unique(kind), function(k) sum(present %*% (kind == k) > 0), 0)
  scopes <- c("all", if (!all(stays) && length(clusters) > 1 && all(clusters > 1)) "intensity")
  views <- expand.grid(scope = scopes, grid = grids, stringsAsFactors = FALSE)[c("grid", "scope")]
  if (controls) views else views[1, ]
}

has_pair <- function(present, kind) {
  vapply(seq_len(nrow(present)), function(row) length(unique(kind[present[row, ]])) > 1, TRUE)
}
