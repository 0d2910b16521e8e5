# `early` activates `late` two steps later, and represses `off` one step later. Steps are 10 minutes.
simulate_planted_course <- function(n_series = 3, n_times = 20) {
  withr::local_seed(1)
  simulate_series <- function(index) {
    drive <- stats::rnorm(n_times + 2)
    signal <- rbind(early = drive[-(1:2)], late = drive[seq_len(n_times)], off = -drive[1 + seq_len(n_times)])
    rbind(signal, noise = stats::rnorm(n_times)) + stats::rnorm(4 * n_times, 5, sd = c(0.05, 0.5, 0.5, 0.5))
  }
  x <- do.call(cbind, lapply(seq_len(n_series), simulate_series))
  colnames(x) <- paste0("s", seq_len(ncol(x)))
  samples <- data.frame(
    time = rep(10 * (seq_len(n_times) - 1), n_series),
    series = rep(letters[seq_len(n_series)], each = n_times),
    row.names = colnames(x)
  )
  list(x = x, samples = samples, time = samples$time, series = samples$series)
}

# Starts Python through the package, before a test can start it through reticulate.
invisible(as_network(data.frame(source = "a", target = "b")))

course <- simulate_planted_course()
reference <- data.frame(source = "early", target = c("late", "off"))

infer_planted <- function(method = "dbncs", x = course$x, ...) {
  infer_network(x, method, time = course$time, series = course$series, ...)
}

build_experiment <- function(assays = list(course$x), samples = course$samples) {
  testthat::skip_if_not_installed("SummarizedExperiment")
  SummarizedExperiment::SummarizedExperiment(assays, colData = samples)
}

render_svg <- function(..., plotter = plot) {
  path <- withr::local_tempfile(fileext = ".svg")
  plotter(..., file = path)
  paste(readLines(path), collapse = "")
}

expect_input_error <- function(code, pattern) {
  testthat::expect_error(code, pattern, class = "regulag_input_error")
}

build_script_arguments <- function(...) {
  c("--vanilla", "-e", paste("library(regulag)", ..., sep = "; "))
}

rscript <- file.path(R.home("bin"), "Rscript")
