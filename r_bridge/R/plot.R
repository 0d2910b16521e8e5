#' Plot a network, an edge or a comparison
#'
#' The plots are those of the Python package, drawn at the size of the current figure region.
#'
#' @param x A [regulag_network], or the result of [compare_networks()].
#' @param y,data The expression data that the network came from, for an edge or a heat map.
#' @param type What to draw. For a network:
#'
#'   * `"network"`: the called edges, with arrows for activation, bars for repression, and delays. `genes`
#'     keeps the edges that touch those genes, and `top` selects that many of the best.
#'   * `"edge"`, the default when there is `data`: a regulator, shifted by the delay, and its target over
#'     time. `show` names the series to draw.
#'   * `"regulators"`: the regulator ranking.
#'   * `"heatmap"`: the network's genes, ordered by when they change.
#'
#'   For a comparison: `"precision_recall"` (the default with a reference), `"roc"` or `"overlap"`.
#' @param edge The regulator and the target, as in `c("lexA", "recA")`. By default, the best edge.
#' @param ... Options of that type, and options of [infer_network()] for reading `data`.
#' @param file Write this `.pdf`, `.svg` or `.png` file instead of drawing on the device. The device gets a
#'   raster image, whereas a PDF or SVG file is a vector drawing.
#' @param inches The width and height of `file`.
#' @return `x`, invisibly.
#' @examplesIf requireNamespace("SummarizedExperiment", quietly = TRUE)
#' simulated <- simulate_time_course(10, n_series = 2)
#' plot(simulated$truth)
#' plot(simulated$truth, data = simulated$data)
#' @export
plot.regulag_network <- function(x, y = NULL, ..., data = y, type = NULL, edge = NULL, file = NULL,
                                 inches = c(7, 5)) {
  if (is.null(type)) type <- if (is.null(data) && is.null(edge)) "network" else "edge"
  validate_plot_type(type, c("network", "edge", "regulators", "heatmap"))
  if (type %in% c("edge", "heatmap") && is.null(data)) {
    raise_input_error("type = \"", type, "\" requires data, the expression data that the network came from.")
  }
  if (!length(edge) %in% c(0, 2)) raise_input_error("edge must be c(regulator, target), and is ", toString(edge), ".")
  endpoints <- stats::setNames(lapply(edge, as.character), c("source", "target")[seq_along(edge)])
  options <- if (type %in% c("edge", "heatmap")) build_source_data_arguments(x, data, ...) else list(...)
  draw_plot(type, c(list(net = x), endpoints, options), file, inches)
  invisible(x)
}

#' @rdname plot.regulag_network
#' @export
plot.regulag_comparison <- function(x, ..., type = NULL, file = NULL, inches = c(7, 5)) {
  if (is.null(type)) type <- if (is.null(x$truth)) "overlap" else "precision_recall"
  validate_plot_type(type, c("precision_recall", "roc", "overlap"))
  reference <- if (type != "overlap") list(truth = x$truth)
  draw_plot(type, c(list(x$networks), reference, list(...)), file, inches)
  invisible(x)
}

validate_plot_type <- function(type, types) {
  if (!isTRUE(type %in% types)) {
    raise_input_error("type must be one of ", format_names(types), ", and is ", format_names(type), ".")
  }
}

# The data with the design that the network was inferred with, unless `...` gives another.
build_source_data_arguments <- function(.net, .data, ...) {
  options <- as.list(attr(.net, "design"))
  options[...names()] <- list(...)
  design <- options[intersect(c("time", "series", "assay", "batch"), names(options))]
  arguments <- do.call(build_data_arguments, c(list(.data), design))
  if (!"time" %in% names(design)) arguments$time <- NULL
  others <- do.call(convert_options, c(list(.data), options[setdiff(names(options), names(design))]))
  Filter(Negate(is.null), c(arguments, others))
}

draw_plot <- function(type, arguments, file, inches) {
  if (is.null(file)) {
    previous <- graphics::par(mar = rep(0, 4))
    on.exit(graphics::par(previous))
    graphics::plot.new()
    inches <- graphics::par("pin")
  }
  # Twice a bitmap device's resolution smooths the lines. PDF devices report 72.
  dpi <- if (is.null(file)) 2 * max(100, grDevices::dev.size("px") / grDevices::dev.size("in")) else 300
  canvas <- list(inches = inches, dpi = dpi, file = if (!is.null(file)) path.expand(file))
  image <- call_python_with("draw_plot", c(list(type, canvas), arguments))
  if (is.null(file)) {
    corners <- graphics::par("usr")
    graphics::rasterImage(image, corners[1], corners[3], corners[2], corners[4])
  }
}
