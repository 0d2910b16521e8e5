#' Estimate the activity of regulators
#'
#' Most regulators are switched by ligands, phosphorylation or transport, and not by their own mRNA. This estimates
#' each regulator's activity in each sample from its known targets, and tests whether it changes over time.
#'
#' @inheritParams infer_network
#' @param x For `estimate_activity()`, anything that [infer_network()] takes. For `plot_activity()`, the result.
#' @param prior The known targets: anything that [as_network()] takes, or the name of built-in regulons. By default,
#'   the regulons of the option `organism`.
#' @param ... Options of [infer_network()] for the data, such as `organism`, `samples` and `annotation`. For
#'   `plot_activity()`, the options of the plot, such as `top`.
#' @inheritParams plot.regulag_network
#' @return A SummarizedExperiment of regulators by samples, best regulator first, with the assays `activity` and
#'   `standard_error`. Its `rowData` has `score`, `fdr`, `direction`, `onset`, `peak_time` and `n_targets`. If that
#'   package is not installed, the result is a list of `assays`, `rowData`, `colData` and `metadata`.
#' @examples
#' times <- rep(0:5, 2)
#' x <- matrix(rnorm(60 * 12, 5, 0.3), 60, dimnames = list(paste0("g", 1:60), NULL))
#' x[1:10, times >= 3] <- x[1:10, times >= 3] + 2
#' prior <- data.frame(source = rep(c("A", "B", "C"), each = 10), target = rownames(x)[1:30], sign = 1)
#' plot_activity(estimate_activity(x, prior, time = times))
#' @export
estimate_activity <- function(x, prior = NULL, ..., time = "time", series = NULL, assay = NULL) {
  arguments <- build_arguments(x, time, series, assay, list(prior = prior, ...))
  slots <- call_python_with("tl.estimate_activity", arguments)
  names(slots$assays)[1] <- "activity"
  if (requireNamespace("SummarizedExperiment", quietly = TRUE)) as_experiment(slots) else slots
}

#' @rdname estimate_activity
#' @export
plot_activity <- function(x, ..., file = NULL, inches = c(7, 5)) {
  draw_plot("activity", list(encode_activity(x), ...), file, inches)
  invisible(x)
}

encode_activity <- function(x) {
  if (inherits(x, "SummarizedExperiment")) {
    x <- list(
      assays = as.list(SummarizedExperiment::assays(x)),
      rowData = SummarizedExperiment::rowData(x),
      colData = SummarizedExperiment::colData(x),
      metadata = x@metadata
    )
  }
  if (!is.list(x) || is.null(x$assays$activity)) raise_input_error("x must be a result of estimate_activity().")
  values <- x$assays$activity
  encode_course(list(
    values = values, layers = x$assays[names(x$assays) != "activity"], genes = rownames(values),
    annotation = x$rowData, samples = x$colData, metadata = x$metadata
  ))
}

#' Compare two conditions
#'
#' Tests whether each gene's time profile differs between two conditions, and when the difference starts. With a
#' `prior` or an `organism`, it also tests each regulator's activity.
#'
#' @inheritParams infer_network
#' @param contrast The column of conditions, the tested condition and the reference, as in
#'   `c("diet", "HFD", "NC")`. If `series` holds a label for each sample, that column is named `"series"`.
#' @param ... `fdr`, the level of significance (0.1), and options of [infer_network()] for the data, such as
#'   `samples`, `batch`, `organism` and `prior`.
#' @return A [regulag_result] with the tables `genes` and `regulators`, best first, which have the columns
#'   `effect`, `pvalue`, `fdr`, `onset` and `peak_time`, and each gene's `differences` at each time.
#' @examples
#' times <- rep(0:3, 6)
#' diet <- rep(c("fat", "chow"), each = 12)
#' x <- matrix(rnorm(40 * 24, 5, 0.3), 40, dimnames = list(paste0("g", 1:40), NULL))
#' x[1:3, diet == "fat" & times >= 2] <- x[1:3, diet == "fat" & times >= 2] + 2
#' head(compare_conditions(x, c("series", "fat", "chow"), time = times, series = diet)$genes)
#' @export
compare_conditions <- function(x, contrast, ..., time = "time", series = NULL, assay = NULL) {
  arguments <- build_arguments(x, time, series, assay, list(contrast = contrast, ...))
  call_tool("compare_conditions", "conditions", arguments)
}
