# Every expression container is converted to a `course`: `values` (genes by samples), `samples` (a list of
# columns), `annotation` (likewise, of the genes), `metadata`, and the names of its `time` and `series` columns.

provenance_keys <- c("time_unit", "regulag_preparation", "regulag_notes", "regulag_normalized")

as_course <- function(x, time = "time", series = NULL, assay = NULL) {
  if (is.list(x) && !is.object(x)) return(concatenate_series(x, time, series))
  course <- if (inherits(x, "SummarizedExperiment")) {
    assay <- resolve_assay(SummarizedExperiment::assayNames(x), assay, 1)
    list(
      values = SummarizedExperiment::assay(x, assay),
      samples = get_atomic_columns(SummarizedExperiment::colData(x)),
      annotation = get_atomic_columns(SummarizedExperiment::rowData(x)),
      metadata = x@metadata[intersect(provenance_keys, names(x@metadata))]
    )
  } else if (inherits(x, "ExpressionSet")) {
    assay <- resolve_assay(Biobase::assayDataElementNames(x), assay, "exprs")
    list(
      values = Biobase::assayDataElement(x, assay),
      samples = get_atomic_columns(Biobase::pData(x)),
      annotation = get_atomic_columns(Biobase::fData(x))
    )
  } else {
    if (!is.null(assay)) raise_input_error("assay must be NULL for a ", class(x)[1], ", which has no assays.")
    list(values = as_genes_by_samples(x), samples = list())
  }
  course <- set_design_column(set_design_column(course, "time", time), "series", series)
  course$genes <- get_gene_names(course$values)
  course
}

resolve_assay <- function(available, assay, default) {
  if (is.null(assay)) return(default)
  known <- if (is.numeric(assay)) seq_len(max(1, length(available))) else available
  if (length(assay) != 1 || !assay %in% known) {
    raise_input_error("There is no assay ", format_names(assay), ". Choose one of: ", format_names(available), ".")
  }
  if (is.numeric(assay) && length(available) > 0) available[assay] else assay
}

as_genes_by_samples <- function(x) {
  if (is.data.frame(x)) {
    numeric <- vapply(x, is.numeric, logical(1))
    values <- as.matrix(x[numeric])
    if (is.null(rownames(values)) && !all(numeric)) rownames(values) <- as.character(x[!numeric][[1]])
    return(values)
  }
  if (length(dim(x)) != 2) {
    raise_input_error(
      "x is a ", class(x)[1], ". It must be a SummarizedExperiment, an ExpressionSet, a matrix of genes by ",
      "samples, a list of such matrices, a data frame or a file."
    )
  }
  x
}

get_gene_names <- function(values) {
  if (is.null(rownames(values))) {
    raise_input_error("The genes have no names. x must have one row per gene, named by rownames().")
  }
  rownames(values)
}

# `value` names columns of the samples, or holds a value for each sample.
set_design_column <- function(course, role, value) {
  if (inherits(value, "POSIXlt")) value <- as.POSIXct(value)
  sample_count <- ncol(course$values)
  is_column_names <- is.character(value) &&
    (length(value) == 1 || all(value %in% names(course$samples)) ||
       (role != "time" && length(value) != sample_count && !anyDuplicated(value)))
  if (!is.null(value) && !is_column_names) {
    if (length(value) != sample_count) {
      hint <- if (length(value) == nrow(course$values)) " Genes must be rows: transpose the data with t()."
      raise_input_error(role, " has ", length(value), " values for ", sample_count, " samples.", hint)
    }
    course$samples[[role]] <- order_by_sample(value, colnames(course$values))
    value <- role
  }
  course[role] <- list(value)
  course
}

order_by_sample <- function(value, samples) {
  by_name <- !is.null(names(value)) && !anyDuplicated(names(value)) && setequal(names(value), samples)
  unname(if (by_name) value[samples] else value)
}

# dynGENIE3's input format: a matrix for each series, and a vector of times for each.
concatenate_series <- function(matrices, time, series) {
  matrices <- lapply(matrices, as_genes_by_samples)
  if (!is.list(time) || is.object(time)) {
    time <- if (identical(time, "time")) lapply(matrices, colnames) else rep(list(time), length(matrices))
  }
  sizes <- vapply(matrices, ncol, integer(1), USE.NAMES = FALSE)
  time_counts <- vapply(time, length, integer(1), USE.NAMES = FALSE)
  if (length(matrices) == 0 || !identical(time_counts, sizes)) {
    raise_input_error(
      "The matrices have ", toString(sizes), " columns, and time has ", toString(time_counts), " values. ",
      "time must be a list with one vector per matrix, and one value per column."
    )
  }
  genes <- get_gene_names(matrices[[1]])
  aligned <- lapply(matrices, function(item) {
    if (identical(rownames(item), genes)) return(item)
    rows <- rownames(item)
    mismatched <- c(setdiff(genes, rows), setdiff(rows, genes), genes[duplicated(genes)], rows[duplicated(rows)])
    if (length(mismatched) > 0) {
      raise_input_error("The matrices differ in the genes ", format_names(mismatched), ", or repeat them.")
    }
    item[genes, , drop = FALSE]
  })
  if (is.null(series)) series <- seq_along(matrices)
  if (length(series) != length(matrices)) raise_input_error("series must have a label for each matrix.")
  is_named <- all(nzchar(methods::allNames(matrices))) && identical(series, seq_along(matrices))
  values <- do.call(cbind, unname(aligned))
  colnames(values) <- NULL
  # c() keeps the class and time zone of date-times and durations.
  times <- do.call(c, lapply(unname(time), function(item) if (is.factor(item)) as.character(item) else item))
  as_course(values, unname(times), factor(rep(if (is_named) make.unique(names(matrices)) else series, sizes)))
}

# The data and design keywords of the Python functions. Python reads files and tables itself.
build_data_arguments <- function(x, time = "time", series = NULL, assay = NULL, batch = NULL) {
  if (is.null(x)) return(list(data = NULL))
  is_file <- is.character(x) && is.null(dim(x))
  if (is_file || inherits(x, "python.builtin.object") || is_sample_table(x, time)) {
    data <- if (is_file) path.expand(x) else if (is_table(x)) encode_sample_table(x) else x
    optional <- Filter(Negate(is.null), list(layer = assay, batch = batch))
    return(c(list(data = data, time = time, series = series), optional))
  }
  build_course_arguments(set_design_column(as_course(x, time, series, assay), "batch", batch))
}

build_course_arguments <- function(course) {
  arguments <- list(data = encode_course(course), time = course$time, series = course$series)
  arguments$batch <- course$batch
  arguments
}

# A data frame with row names and no times is treated as a matrix of genes by samples.
is_sample_table <- function(x, time) {
  is_table(x) && is_string(time) &&
    (is.null(get_explicit_row_names(x)) || any(startsWith(tolower(names(x)), tolower(time))))
}

is_string <- function(x) {
  is.character(x) && length(x) == 1 && is.null(dim(x))
}

format_names <- function(names, max_count = 10) {
  paste0(toString(sQuote(utils::head(names, max_count), FALSE)), if (length(names) > max_count) " and more")
}
