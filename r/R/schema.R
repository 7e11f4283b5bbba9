# Check data frames against the Frictionless schemas that Python's models generate.

abort <- function(..., status = NULL) {
  stop(errorCondition(paste0(...), status = status, class = "rqstats_error"))
}

# Users' text must not steer the terminal.
printable <- function(text) gsub("[[:cntrl:]]", "?", text)

first_few <- function(items) {
  more <- if (length(items) > 5) paste(" and", length(items) - 5, "more")
  paste0(toString(printable(utils::head(items, 5))), more)
}

refuse <- function(source, problems) {
  if (length(problems)) abort(source, ": ", paste(problems, collapse = "\n- "))
}

read_schema <- function(name) {
  path <- system.file("schemas", paste0(name, ".json"), package = "rqstats", mustWork = TRUE)
  jsonlite::read_json(path)
}

# Those of the tables that a result folder may hold, and that have no lists.
result_schemas <- function() {
  files <- dir(system.file("schemas", package = "rqstats"))
  Filter(function(schema) {
    schema$rqstats$inResults != "never" && !"array" %in% lapply(schema$fields, `[[`, "type")
  }, Map(read_schema, sub(".json", "", files, fixed = TRUE)))
}

empty_table <- function(schema) {
  modes <- c(string = "character", number = "double", integer = "integer", boolean = "logical")
  columns <- lapply(schema$fields, function(field) vector(modes[[field$type]]))
  list2DF(stats::setNames(columns, lapply(schema$fields, `[[`, "name")))
}

field_problems <- function(values, field) {
  if (is.null(values)) {
    return(paste0("column '", field$name, "' is missing."))
  }
  is_type <- switch(field$type, string = is.character, boolean = is.logical, is.numeric)
  if (!is_type(values) && !all(is.na(values))) {
    return(paste0("column '", field$name, "' must be of type ", field$type, "."))
  }
  rules <- field$constraints
  faults <- list(
    "is NA" = rules$required & is.na(values),
    "is infinite" = is.infinite(values),
    "is not whole" = if (field$type == "integer") values %% 1 != 0,
    "is too small" = if (!is.null(rules$minimum)) values < rules$minimum,
    "is too large" = if (!is.null(rules$maximum)) values > rules$maximum
  )
  if (!is.null(rules$enum)) {
    faults[[paste("is not one of", toString(rules$enum))]] <- !values %in% c(rules$enum, NA)
  }
  rows <- Filter(length, lapply(faults, function(faulty) which(as.logical(faulty))))
  sprintf("%s %s in row %s.", field$name, names(rows), vapply(rows, first_few, ""))
}

# Returns the schema's columns, in its order. The `absent` ones are not looked for.
checked_table <- function(table, name, source, absent = NULL) {
  schema <- read_schema(name)
  schema$fields <- Filter(function(one) !one$name %in% absent, schema$fields)
  problems <- lapply(schema$fields, function(one) field_problems(table[[one$name]], one))
  refuse(source, unlist(problems))
  for (key in schema$uniqueKeys) {
    repeated <- which(duplicated(combination_ids(table[setdiff(unlist(key), absent)])))
    refuse(source, if (length(repeated)) paste0("row ", first_few(repeated), " is a duplicate."))
  }
  for (field in schema$fields) {
    if (field$type == "integer") table[[field$name]] <- as.integer(table[[field$name]])
  }
  known <- vapply(schema$fields, function(one) one$name, "")
  table[union(known, if (name == "new_predictions") names(table))]
}
