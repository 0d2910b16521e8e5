#' Read, normalise and filter expression data
#'
#' [infer_network()] normalises raw counts by itself. These functions expose each step.
#'
#' * `read_expression()` reads delimited text, workbooks, GEO files, `.h5ad`, `.zarr`, `.rds`, 10x directories,
#'   Parquet and Feather. A sparse matrix stays sparse.
#' * `normalize_counts()` puts raw counts on a log2 scale at a common library size.
#' * `filter_expressed()` drops the genes with low expression.
#' * `filter_changing()` keeps the genes that change over time, and normalises raw counts first.
#'
#' @inheritParams infer_network
#' @param path The file. Of several, each is a series of its own.
#' @param ... `samples`, a sample sheet as a data frame or a file, and:
#'
#'   * for reading: `sheet`, `genes_in`, `gene_column`, `value_column`, `decimal`, `repeats`,
#'     `sample_names`, `knockouts`.
#'   * for `filter_expressed()`: `min_count` (10), which a gene must reach in `min_samples` (2) samples.
#'   * for `filter_changing()`: `fdr` (0.05), `top_genes`, `keep` (genes kept in any case), `time_labels`.
#' @return A SummarizedExperiment, whose metadata records the steps for [infer_network()].
#' @examplesIf requireNamespace("SummarizedExperiment", quietly = TRUE)
#' counts <- matrix(rpois(600, c(0.1, 100)), 100, dimnames = list(paste0("gene", 1:100), NULL))
#' normalize_counts(filter_expressed(counts))
#' @export
read_expression <- function(path, ...) {
  as_experiment(call_python("read", path.expand(path), ...))
}

#' @rdname read_expression
#' @export
normalize_counts <- function(x, ..., assay = NULL) {
  call_preprocessing("normalize", x, drop_design_arguments(build_data_arguments(x, assay = assay)), ...)
}

#' @rdname read_expression
#' @export
filter_expressed <- function(x, ..., assay = NULL) {
  call_preprocessing("filter_expressed", x, drop_design_arguments(build_data_arguments(x, assay = assay)), ...)
}

#' @rdname read_expression
#' @export
filter_changing <- function(x, time = "time", series = NULL, ..., assay = NULL) {
  call_preprocessing("filter_changing", x, build_data_arguments(x, time, series, assay), ...)
}

#' Pool single cells into a time course
#'
#' `pseudobulk()` pools the cells of each time, series and replicate. `bin_pseudotime()` pools cells into
#' bins along pseudotime, with a series for each branch. Raw counts are summed, other values are averaged,
#' and a sparse matrix is never made dense.
#'
#' @inheritParams infer_network
#' @param x The cells: a SingleCellExperiment, or anything else that [infer_network()] takes.
#' @param pseudotime The pseudotime column, or one for each branch that is `NA` off the branch. Or the values:
#'   a vector, or a matrix of cells by branches as `slingshot::slingPseudotime()` returns.
#' @param ... `samples`, a sheet with a row for each cell, and:
#'
#'   * for `pseudobulk()`: `replicate` (columns such as the donor), `min_cells`, `time_unit`, `time_labels`.
#'   * for `bin_pseudotime()`: `n_bins`.
#' @return A SummarizedExperiment with a column for each pool, and its `time`, `series` and `n_cells`.
#' @examplesIf requireNamespace("SummarizedExperiment", quietly = TRUE)
#' cells <- Matrix::Matrix(rpois(3000, 1), 10, sparse = TRUE, dimnames = list(letters[1:10], NULL))
#' pseudobulk(cells, time = rep(c("day 0", "day 1", "day 3"), 100))
#' bin_pseudotime(cells, runif(300), n_bins = 10)
#' @export
pseudobulk <- function(x, time = "time", series = NULL, ..., assay = NULL) {
  call_preprocessing("pseudobulk", x, build_data_arguments(x, time, series, assay), ...)
}

#' @rdname pseudobulk
#' @export
bin_pseudotime <- function(x, pseudotime = NULL, series = NULL, ..., assay = NULL) {
  if (is.null(pseudotime) || is.character(pseudotime)) {
    arguments <- build_data_arguments(x, series = series, assay = assay)
  } else {
    course <- as_course(x, series = series, assay = assay)
    branches <- as.matrix(pseudotime)
    pseudotime <- colnames(branches, do.NULL = FALSE, prefix = "PseudoTime")
    for (j in seq_along(pseudotime)) course <- set_design_column(course, pseudotime[j], branches[, j])
    arguments <- build_course_arguments(course)
  }
  arguments$time <- NULL
  call_preprocessing("bin_pseudotime", x, c(arguments, list(pseudotime = pseudotime)), ...)
}

drop_design_arguments <- function(arguments) {
  arguments[setdiff(names(arguments), c("time", "series"))]
}

# The data is passed by position, because the Python functions name that parameter differently.
call_preprocessing <- function(.name, .data, .arguments, ...) {
  names(.arguments)[1] <- ""
  as_experiment(call_python_with(paste0("pp.", .name), c(.arguments, convert_options(.data, ...))))
}
