#' Read and write networks
#'
#' A Parquet or Feather file that regulag wrote is read by the arrow package alone, with no Python started.
#' Those two formats store the complete network. `read_network()` also reads references and other tools' results.
#'
#' @param path The file.
#' @param ... For reading: `directed`, `sheet` (of a workbook), `key` (of an `.h5ad` file) and `genes` (for a
#'   matrix without names).
#' @param net A [regulag_network], or anything that [as_network()] takes.
#' @param format One of `tsv`, `csv`, `parquet`, `feather`, `xlsx`, `graphml`, `sif`, `pyscenic`, `beeline`,
#'   `dream`, `decoupler` and `decoupleR`. By default the extension decides.
#' @inheritParams as_network
#' @return The network, invisibly for `write_network()`.
#' @examples
#' path <- tempfile(fileext = ".parquet")
#' write_network(data.frame(source = "lexA", target = "recA", score = 0.9), path)
#' read_network(path)
#' @export
read_network <- function(path, ...) {
  table <- if (...length() == 0) tryCatch(read_arrow(path), error = function(error) NULL)
  metadata <- parse_arrow_metadata(table)
  is_complete <- all(c("source", "target", "score", "called", "sign", "lag", "delay") %in% names(table))
  # Python reads every other file, and reports why a file is unreadable.
  if (!(is_complete && identical(metadata$format_version, format_version))) {
    return(call_python("read_network", path, ...))
  }
  new_network(list2DF(get_atomic_columns(table)), table$metadata$regulag)
}

#' @rdname read_network
#' @export
write_network <- function(net, path, format = NULL, top = NULL, top_per_regulator = NULL, min_score = NULL) {
  call_python(
    "call_network_method", net, "write", path.expand(path),
    format = format, top = top, top_per_regulator = top_per_regulator, min_score = min_score
  )
  invisible(net)
}

#' Write a report
#'
#' One HTML file that works offline, with the design, the regulator ranking, a searchable table of edges, a network
#' to explore, the parameters and the papers to cite.
#'
#' @inheritParams read_network
#' @param data The expression data that the network came from, to plot the profiles of each edge.
#' @param truth A reference network, to score against.
#' @param ... Options of [infer_network()] for reading `data`.
#' @param conditions,validation,knockout Results of [compare_conditions()], [cross_validate()] and
#'   [predict_knockout()], or their files. `knockout` may be a list of several.
#' @return `path`, invisibly.
#' @examples
#' write_report(data.frame(source = "lexA", target = "recA", score = 0.9), tempfile(fileext = ".html"))
#' @export
write_report <- function(net, path, data = NULL, truth = NULL, ..., conditions = NULL, validation = NULL,
                         knockout = NULL) {
  results <- list(truth = truth, conditions = conditions, validation = validation, knockout = knockout)
  data_arguments <- if (!is.null(data)) build_source_data_arguments(net, data, ...)
  call_python_with("report.write_report", c(list(net, path.expand(path)), results, data_arguments))
  invisible(path)
}

#' Exchange a time course through Parquet or Feather
#'
#' Neither function starts Python. The file has a row for each sample: `sample`, `time`, `series` and the
#' samples' other columns as text, and then a column of numbers for each gene. `regulag infer` reads it.
#'
#' @inheritParams infer_network
#' @param x A SummarizedExperiment, an ExpressionSet, a matrix of genes by samples or a list of such matrices.
#' @param path A file that ends in `.parquet`, `.feather` or `.arrow`.
#' @param time_unit The unit of the times, such as `"min"`.
#' @return `write_time_course()` gives `path`, invisibly. `read_time_course()` gives a data frame with the
#'   attribute `time_unit`, which [infer_network()] takes.
#' @examplesIf requireNamespace("arrow", quietly = TRUE)
#' x <- rbind(lexA = c(1, 2.5, 4), recA = c(3, 1.5, 1))
#' path <- write_time_course(x, tempfile(fileext = ".parquet"), time = c(0, 15, 60), time_unit = "min")
#' read_time_course(path)
#' @export
write_time_course <- function(x, path, time = "time", series = NULL, assay = NULL, time_unit = NULL) {
  write <- get_arrow_function("write_", path)
  course <- as_course(x, time, series, assay)
  if (is.null(time_unit)) time_unit <- course$metadata$time_unit
  design <- build_design_columns(course)
  names <- c(names(design), course$genes)
  if (anyDuplicated(names)) {
    raise_input_error("Two columns would be named ", format_names(unique(names[duplicated(names)])), ". Rename a gene.")
  }
  values <- t(as.matrix(as_numeric_matrix(course$values)))
  dimnames(values) <- NULL
  columns <- c(design, lapply(seq_len(ncol(values)), function(gene) values[, gene]))
  table <- arrow::as_arrow_table(list2DF(stats::setNames(columns, enc2utf8(names))))
  metadata <- list(format_version = format_version, kind = "time_course", time_unit = time_unit)
  metadata$preparation <- as.list(course$metadata$regulag_preparation)
  metadata$normalized <- course$metadata$regulag_normalized
  table$metadata <- list(regulag = as.character(jsonlite::toJSON(metadata, auto_unbox = TRUE, null = "null")))
  # Write and rename, so that a failure leaves an existing file intact.
  if (!dir.exists(dirname(path))) raise_input_error("There is no directory ", dirname(path), ". Create it first.")
  temporary <- tempfile(tmpdir = path.expand(dirname(path)))
  on.exit(unlink(temporary))
  write(table, temporary)
  if (!file.rename(temporary, path)) raise_input_error("Cannot write ", path, ". Choose another path.")
  invisible(path)
}

#' @rdname write_time_course
#' @export
read_time_course <- function(path) {
  table <- read_arrow(path)
  metadata <- parse_arrow_metadata(table)
  structure(
    list2DF(get_atomic_columns(table)),
    time_unit = metadata$time_unit, preparation = unlist(metadata$preparation), normalized = metadata$normalized
  )
}

format_version <- 1L

build_design_columns <- function(course) {
  samples <- course$samples
  if (length(absent <- setdiff(c(course$time, course$series), names(samples))) > 0) {
    raise_input_error("The samples have no column ", format_names(absent), ". Check time and series.")
  }
  # Any other column of numbers would be read as a gene.
  as_text <- function(column) if (is.factor(column)) column else as.character(column)
  design <- list(sample = colnames(course$values), time = if (!is.null(course$time)) samples[[course$time]])
  if (inherits(design$time, "difftime")) {
    design$time <- ifelse(is.na(design$time), NA, paste(design$time, units(design$time)))
  }
  if (inherits(design$time, "POSIXct")) {
    attr(design$time, "tzone") <- "UTC"
  } else if (!is.numeric(design$time) && !is.null(design$time)) {
    design$time <- as_text(design$time)
  }
  if (length(course$series) == 1) design$series <- as_text(samples[[course$series]])
  if (length(course$series) > 1) {
    labels <- samples[course$series]
    design$series <- replace(do.call(paste, c(unname(labels), sep = ", ")), !stats::complete.cases(labels), NA)
  }
  design <- Filter(Negate(is.null), design)
  c(design, lapply(samples[setdiff(names(samples), c(names(design), course$genes))], as_text))
}

get_arrow_function <- function(prefix, path) {
  formats <- c(parquet = "parquet", pq = "parquet", feather = "ipc_file", arrow = "ipc_file", ipc = "ipc_file")
  format <- formats[tolower(sub(".*[.]", "", path))]
  if (anyNA(format)) raise_input_error(path, " must end in .parquet, .feather or .arrow.")
  require_package("arrow")
  getExportedValue("arrow", paste0(prefix, format))
}

read_arrow <- function(path) {
  read <- get_arrow_function("read_", path)
  if (!file.exists(path)) raise_input_error("There is no file ", path, ". Check the path.")
  tryCatch(
    read(normalizePath(path), as_data_frame = FALSE, mmap = FALSE),
    error = function(error) raise_input_error(path, " cannot be read: ", conditionMessage(error))
  )
}

parse_arrow_metadata <- function(table) {
  text <- table$metadata$regulag
  if (!is.null(text) && jsonlite::validate(text)) jsonlite::parse_json(text)
}
