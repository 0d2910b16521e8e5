#' Predict a knock-out, and choose the next one
#'
#' Both functions use the fitted model that the method `kinetic` stores in a network. `predict_knockout()` gives
#' each gene's change when regulators are knocked out or over-expressed. `rank_experiments()` ranks knock-outs by
#' the information that they would add about the network.
#'
#' @param net A [regulag_network] of the method `kinetic`, or its Parquet, Feather or `.h5ad` file.
#' @param genes The regulators to knock out together.
#' @param ... `overexpress` (regulators to over-express), `times` (predict at these times after the perturbation),
#'   `interval` (its coverage, 0.9) and `seed`.
#' @param series,data Predict how a mutant differs from the series of this name in the expression data that the
#'   network came from.
#' @param n_genes The number of genes to name for measurement after each knock-out.
#' @return A data frame and [regulag_result]. `predict_knockout()` gives each `gene`'s `change` from `lower` to
#'   `upper`, on the scale of the prepared values, at steady state or at each `time`. `rank_experiments()` gives
#'   each `regulator`'s `information` in bits, and the `genes`, `early_time` and `late_time` to measure.
#' @examples
#' times <- rep(0:9, 3)
#' wave <- function(lag) 5 + sin((times - lag) / 2 + rep(1:3, each = 10)) + rnorm(30, sd = 0.1)
#' x <- rbind(early = wave(0), late = wave(1), noise = rnorm(30, 5))
#' net <- infer_network(x, time = times, series = rep(1:3, each = 10))
#' predict_knockout(net, "early")
#' rank_experiments(net)
#' @export
predict_knockout <- function(net, genes = NULL, ..., series = NULL, data = NULL) {
  arguments <- if (is.null(data)) list(...) else build_source_data_arguments(net, data, ...)
  # `series` selects a series here. Python takes the column of series from the network.
  arguments["series"] <- list(if (!is.null(series)) as.character(series))
  call_tool("predict_knockout", "knockout", c(list(net, as.list(as.character(genes))), arguments))
}

#' @rdname predict_knockout
#' @export
rank_experiments <- function(net, n_genes = 5) {
  call_tool("rank_experiments", "experiments", list(net, n_genes = n_genes))
}

#' Cross-validate an inference
#'
#' Holds out series or times, refits every stage on the rest, and compares the network's forecasts with
#' persistence, the mean profile and a model without regulators.
#'
#' @inheritParams infer_network
#' @param ... `hold_out` (`"series"` or `"times"`), `n_folds` (5), and the options of [infer_network()].
#' @return A [regulag_result], with the errors for each of the `genes`, in `total` and for each of the `folds`.
#'   `gain` is the fraction of the best baseline's squared error that the network removes.
#' @examples
#' times <- rep(0:9, 3)
#' wave <- function(lag) sin((times - lag) / 2 + rep(1:3, each = 10)) + rnorm(30, sd = 0.1)
#' x <- rbind(early = wave(0), late = wave(1), noise = rnorm(30))
#' cross_validate(x, "dbncs", time = times, series = rep(1:3, each = 10))
#' @export
cross_validate <- function(x, method = "kinetic", ..., time = "time", series = NULL, assay = NULL) {
  call_tool("cross_validate", "validation", build_arguments(x, time, series, assay, list(method = method, ...)))
}

#' A methods paragraph for a paper
#'
#' Describes the preparation, the prior, the parameters and the versions of the run that made a network, with
#' the papers to cite.
#'
#' @param net A [regulag_network], or its Parquet, Feather or `.h5ad` file.
#' @return A string.
#' @examples
#' x <- matrix(rnorm(120), 4, dimnames = list(letters[1:4], NULL))
#' describe_methods(infer_network(x, "clr", time = 1:30))
#' @export
describe_methods <- function(net) {
  call_python("call_network_method", net, "describe_methods")
}

#' Print, plot and write results
#'
#' The results of [compare_conditions()], [cross_validate()], [predict_knockout()] and [rank_experiments()] are
#' lists or data frames that [saveRDS()] preserves, and that [write_report()] can show.
#'
#' @param x A result. `write_result()` also takes one of [estimate_activity()].
#' @param path A `.tsv`, `.csv`, `.parquet` or `.feather` file for the first table, or an `.xlsx` workbook for all.
#'   An activity can also be written as `.h5ad`.
#' @param ... Options of the plot, such as `top`, or of `print()` for a data frame.
#' @inheritParams plot.regulag_network
#' @return `x`, invisibly.
#' @name regulag_result
NULL

# Calls `regulag.tl.<name>`. `plot_name` is the function of `regulag.pl` that draws its result.
call_tool <- function(name, plot_name, arguments) {
  result <- call_python_with(paste0("tl.", name), arguments)
  structure(result, class = c(paste0("regulag_", plot_name), "regulag_result", oldClass(result)))
}

#' @rdname regulag_result
#' @export
print.regulag_result <- function(x, ...) {
  if (is.data.frame(x)) NextMethod(row.names = FALSE) else writeLines(attr(x, "text"))
  invisible(x)
}

#' @rdname regulag_result
#' @export
plot.regulag_result <- function(x, ..., file = NULL, inches = c(7, 5)) {
  draw_plot(sub("regulag_", "", class(x)[1]), list(x, ...), file, inches)
  invisible(x)
}

#' @rdname regulag_result
#' @export
write_result <- function(x, path) {
  result <- if (is.data.frame(x) || inherits(x, "regulag_result")) x else encode_activity(x)
  call_python("tl.result_writer.write_result", result, path.expand(path))
  invisible(x)
}
