#' Score a network against a reference
#'
#' @param net,truth The network and the reference: anything that [as_network()] takes.
#' @param directed Whether A to B and B to A are two pairs. By default they are, unless the reference is
#'   undirected.
#' @param incomplete Score only the regulators that have a target in the reference.
#' @param top Count this many of the best pairs as called, instead of using the network's own threshold.
#' @param ... `organism`, if `truth` names built-in regulons such as `"collectri"`, and `annotation`, as for
#'   [infer_network()].
#' @return A named list. `aupr`, its random baseline `chance`, `auroc` and `early_precision` score the ranking, and
#'   `tp`, `fp`, `fn`, `tn`, `tpr`, `fpr`, `precision`, `accuracy`, `f1` and `mcc` the called edges.
#' @examples
#' net <- data.frame(source = c("a", "a", "b"), target = c("b", "c", "c"), score = 3:1)
#' evaluate_network(net, data.frame(source = "a", target = "c"))$aupr
#' @export
evaluate_network <- function(net, truth, directed = NULL, incomplete = FALSE, top = NULL, ...) {
  arguments <- list(net, truth, directed = directed, incomplete = incomplete, top = top)
  call_python_with("evaluate", c(arguments, convert_options(NULL, ...)))
}

#' Compare methods and networks
#'
#' Runs methods, reads other tools' results, and scores them all on the same candidate pairs. A method that
#' fails is reported with a warning, and the others continue.
#'
#' @param x The entries to compare. If `methods` is given, the expression data instead.
#' @param methods The entries: a vector or list of method names, files, and anything that [as_network()]
#'   takes. Its names label them. `list("micrat", list(theta = 0.43))` is a method with its parameters.
#' @param ... `directed`, `incomplete` and `top` as in [evaluate_network()], `parameters` (a list for each
#'   label), and the options of [infer_network()] for reading the data and for parallel execution.
#' @param truth A reference network.
#' @param data The expression data, where `x` holds the entries.
#' @inheritParams infer_network
#' @return A list of class `regulag_comparison`: `table` (a row for each entry, with the measures of
#'   [evaluate_network()] if there is a reference), `networks`, `failures`, the matrices `overlap` and
#'   `agreement`, and a `consensus` network.
#' @examplesIf requireNamespace("SummarizedExperiment", quietly = TRUE)
#' simulated <- simulate_time_course(10, n_series = 5)
#' correlation <- abs(cor(t(SummarizedExperiment::assay(simulated$data))))
#' compare_networks(simulated$data, list("dbncs", cor = correlation), truth = simulated$truth)
#' @export
compare_networks <- function(x, methods = NULL, ..., truth = NULL, data = NULL, time = "time", series = NULL,
                             assay = NULL) {
  if (is.null(methods) && is_entry_list(x)) methods <- x else data <- x
  entries <- list(methods = label_entries(methods), truth = truth)
  arguments <- c(build_arguments(data, time, series, assay, list(...)), entries)
  result <- call_python_with("compare_networks", arguments)
  result$table <- cbind(method = rownames(result$table), result$table)
  result[c("overlap", "agreement")] <- lapply(result[c("overlap", "agreement")], as.matrix)
  structure(result, class = "regulag_comparison")
}

is_entry_list <- function(x) {
  (is.character(x) && is.null(dim(x))) || (is.list(x) && !is.object(x))
}

# Python takes labels for all entries or for none.
label_entries <- function(methods) {
  if (is.null(methods)) return(NULL)
  entries <- if (is_entry_list(methods)) as.list(methods) else list(methods)
  if (is.null(names(entries))) return(entries)
  get_default_label <- function(entry) {
    if (inherits(entry, "regulag_network")) entry$method else if (is_entry_list(entry)) entry[[1]] else "network"
  }
  is_unnamed <- !nzchar(names(entries))
  names(entries)[is_unnamed] <- vapply(entries[is_unnamed], get_default_label, character(1))
  stats::setNames(entries, make.unique(names(entries), " "))
}

#' @export
print.regulag_comparison <- function(x, ...) {
  writeLines(x$text)
  invisible(x)
}

#' @export
summary.regulag_comparison <- function(object, ...) {
  object$table
}
