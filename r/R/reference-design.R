# The reference implementation: from a table of observations to the matrices of each task.

sorted_levels <- function(text) sort(unique(text), method = "radix")

# Factors by their labels, and whole numbers without an exponent.
as_text <- function(values) {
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

# `x[[protocol]][[grid]]` is a list of matrices, one for each measure; `y[[protocol]]` is one.
task_design <- function(rows, settings) {
  rows <- rows[order(rows$perturbation, rows$alpha, rows$cluster, method = "radix"), ]
  clusters <- sorted_levels(rows$cluster)
  measures <- sorted_levels(rows$measure)
  conditions <- rows[rows$cluster == clusters[1], c("perturbation", "alpha", "moves_axis")]
  conditions <- unique(conditions)
  as_matrices <- function(these, column) {
    lapply(measures, function(measure) {
      own <- these[these$measure == measure, ]
      if (!identical(own$cluster, rep(clusters, nrow(conditions))) ||
            !identical(own$alpha, rep(conditions$alpha, each = length(clusters)))) {
        stop("Every cluster needs every condition, once, for every measure.", call. = FALSE)
      }
      matrix(own[[column]], length(clusters))
    })
  }
  tie <- function(harm, gap = 0) if (settings$exact_ties) harm else chain_ties(harm, gap)
  grids <- intersect(c("native", "common"), rows$grid)
  x <- y <- list()
  for (protocol in intersect(c("fixed", "adapted"), rows$protocol)) {
    parts <- Map(function(grid) rows[rows$protocol == protocol & rows$grid == grid, ], grids)
    x[[protocol]] <- lapply(parts, function(part) lapply(as_matrices(part, "metric_harm"), tie))
    harm <- Reduce(pmin, do.call(c, lapply(parts, as_matrices, "task_harm")))
    y[[protocol]] <- tie(harm, 1e-12 * max(abs(harm)))
  }
  reference <- find_measure(settings$reference, measures)
  if (is.na(reference)) {
    stop("The reference must be one of: ", toString(measures), ".", call. = FALSE)
  }
  list(
    task = rows$task[1], clusters = clusters, measures = measures, conditions = conditions,
    reference = reference, focus = find_measure(settings$focus, measures), x = x, y = y,
    views = views_of(conditions, grids, settings$controls)
  )
}

# The main analysis first, then the controls that differ from it and have two perturbations.
views_of <- function(conditions, grids, controls) {
  staying <- unique(conditions$perturbation[!conditions$moves_axis])
  scopes <- c("all", if (any(conditions$moves_axis) && length(staying) >= 2) "intensity")
  views <- expand.grid(scope = scopes, grid = grids, stringsAsFactors = FALSE)[c("grid", "scope")]
  if (controls) views else views[1, ]
}
