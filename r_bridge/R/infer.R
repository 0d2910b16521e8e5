#' Infer a gene regulatory network
#'
#' `micrat()` and `dbncs()` are `infer_network()` with that method. Raw counts are recognised, and
#' normalised for library size and variance. Samples of one series and time are replicates.
#'
#' @param x A SummarizedExperiment or SingleCellExperiment (dense or sparse), an ExpressionSet, a matrix of
#'   genes by samples, a list of such matrices with one for each series (as dynGENIE3 takes), a data frame or
#'   Arrow table with a row for each sample and a column of times, or the path of a file.
#' @param method The name of a method of [list_methods()].
#' @param ... The method's own parameters, which [method_parameters()] lists, and these options:
#'
#'   * `regulators`, `targets`: the genes that may regulate and be regulated, as names, a file, or a
#'     logical value for each gene.
#'   * `samples`: a sample sheet, as a data frame or a file.
#'   * `steady_state`: a second data set without times, whose optional column `perturbed` names the gene
#'     knocked out in each sample.
#'   * `organism`: such as `"human"`, `"mouse"` or `"yeast"`. It supplies the default `regulators` and `prior`,
#'     which are downloaded once.
#'   * `prior`: known or suspected edges, as anything that [as_network()] takes; the name of built-in regulons,
#'     such as `"collectri"`; or `FALSE` for none.
#'   * `annotation`: gene symbols by identifier, as a GTF or GFF file, a table or a named vector.
#'   * `batch`: the column of known batches, or a label for each sample.
#'   * `normalize`: whether to normalise. By default raw counts are, and linear-scale genomes get a logarithm.
#'   * `time_unit`: the unit of the times, and so of `delay`.
#'   * `time_labels`: times for labels that are not times, such as `c(pre = 0)`.
#'   * `baseline`: the series whose time zero serves the others too.
#'   * `min_count`, `changing`, `top_genes`: keep the genes that reach this count, that change over time at
#'     this false discovery rate, or this many with the most significant change.
#'   * `stability`: refit this many times on resampled data, and add each edge's selection frequency.
#'   * `n_jobs`: the number of threads. By default, every core that the process may use.
#'   * `executor`: the address of a Dask scheduler, such as `"tcp://127.0.0.1:8786"`.
#'   * `checkpoint`: a directory that stores completed blocks, from which the same call resumes.
#'   * `progress`: whether to show progress. By default, long runs show it.
#'   * `seed`: the random seed, 0 by default. [set.seed()] has no effect.
#' @param time The column with each sample's time, or the times themselves: numbers, `difftime` or
#'   `POSIXct` values, or labels such as `"30m"` and `"6 h"`.
#'   For a list of matrices, a list of such vectors.
#' @param series The column or columns that identify each time course, or a label for each sample. By default
#'   the column `series` if there is one, and otherwise one series.
#' @param assay The name or number of the assay to use. By default, the first.
#' @return A [regulag_network]. Invalid input raises a condition of class `regulag_input_error`.
#' @examples
#' times <- rep(0:19, 3)
#' wave <- function(lag) sin((times - lag) / 2 + rep(1:3, each = 20)) + rnorm(60, sd = 0.1)
#' x <- rbind(early = wave(0), late = wave(2), noise = rnorm(60))
#' net <- dbncs(x, time = times, series = rep(c("a", "b", "c"), each = 20))
#' net$edges
#' @export
infer_network <- function(x, method = "kinetic", ..., time = "time", series = NULL, assay = NULL) {
  net <- call_python_with("infer", build_arguments(x, time, series, assay, list(method = method, ...)))
  # Plots and reports read the same data with this design.
  attr(net, "design") <- list(time = time, series = series, assay = assay)
  attr(net, "design")$batch <- list(...)[["batch"]]
  net
}

#' @rdname infer_network
#' @export
micrat <- function(x, time = "time", ...) {
  infer_network(x, method = "micrat", time = time, ...)
}

#' @rdname infer_network
#' @export
dbncs <- function(x, time = "time", ...) {
  infer_network(x, method = "dbncs", time = time, ...)
}

# The arguments of a Python function that takes the data and keywords of `infer`.
build_arguments <- function(x, time, series, assay, options) {
  batch <- options[["batch"]]
  options$batch <- NULL
  c(build_data_arguments(x, time, series, assay, batch), do.call(convert_options, c(list(x), options), quote = TRUE))
}

# Converts the options whose idiomatic form in R differs from Python's.
convert_options <- function(.data, ...) {
  options <- list(...)
  if (!all(nzchar(methods::allNames(options)))) {
    raise_input_error("Arguments in ... must be named, as in time = \"hours\" or series = \"strain\".")
  }
  for (role in intersect(c("regulators", "targets"), names(options))) {
    genes <- options[[role]]
    if (is.logical(genes)) {
      if (length(genes) != NROW(rownames(.data))) raise_input_error(role, " must have one logical value per gene.")
      genes <- rownames(.data)[which(genes)]
    }
    if (is.atomic(genes) && !is.null(genes)) options[[role]] <- genes[!is.na(genes)]
  }
  if (!is.null(options[["time_labels"]])) options$time_labels <- as.list(options$time_labels)
  if (is.character(options[["annotation"]]) && !is.null(names(options$annotation))) {
    options$annotation <- as.list(options$annotation)
  }
  options$steady_state <- build_data_arguments(options[["steady_state"]])$data
  options
}

#' The methods and their parameters
#'
#' Both tables are generated from the method classes. A method with `::` in its name runs that R package.
#'
#' @param method The name of a method.
#' @return A data frame with a row for each method, or for each parameter with its default and help.
#' @examples
#' list_methods()
#' method_parameters("micrat")
#' @export
list_methods <- function() {
  call_python("list_methods")
}

#' @rdname list_methods
#' @export
method_parameters <- function(method) {
  call_python("list_parameters", method)
}

#' Simulate a time course with a known network
#'
#' @param n_genes The number of genes.
#' @param ... `n_series`, `times` (a count or the times), `n_replicates`, `noise`, `hubs`, `max_lag`, `seed`;
#'   `n_latent_regulators`, the number of regulators whose activity is not their mRNA; and `prior_wrong` and
#'   `prior_missing`, the fractions of false and of missing edges in a prior.
#' @return A list of `data`, a SummarizedExperiment, and `truth`, a [regulag_network] of the true edges. The last
#'   three options add `activity`, a matrix of regulators by samples, and `prior`, a data frame of signed edges.
#' @examplesIf requireNamespace("SummarizedExperiment", quietly = TRUE)
#' simulate_time_course(10, n_series = 3)
#' @export
simulate_time_course <- function(n_genes = 50, ...) {
  result <- Filter(Negate(is.null), call_python("simulate_time_course", n_genes, ...))
  result$data <- as_experiment(result$data)
  if (!is.null(result$activity)) result$activity <- as.matrix(result$activity)
  result
}
