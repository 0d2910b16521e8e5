expected <- infer_planted()$edges

test_that("a matrix gives the planted edges, with their signs and delays", {
  called <- expected[expected$called & expected$source == "early", ]
  called <- called[order(called$target), c("target", "sign", "lag", "delay")]
  planted <- data.frame(target = c("late", "off"), sign = c(1L, -1L), lag = 2:1, delay = c(20, 10))
  expect_identical(called, planted, ignore_attr = "row.names")
})

test_that("any assay of a SummarizedExperiment gives the same edges", {
  se <- build_experiment(list(other = course$x^3, log = course$x))
  se$nested <- as.list(seq_len(ncol(se)))
  expect_identical(dbncs(se, assay = "log")$edges, expected)
  expect_identical(dbncs(se, assay = 2)$edges, expected)
  expect_false(identical(dbncs(se)$edges, expected))
  expect_input_error(dbncs(se, assay = "tpm"), "no assay 'tpm'. Choose one of: 'other', 'log'")
})

test_that("sparse and delayed assays give the same edges", {
  skip_if_not_installed("SingleCellExperiment")
  for (layout in c("CsparseMatrix", "TsparseMatrix", "unpackedMatrix")) {
    sce <- methods::as(build_experiment(list(methods::as(course$x, layout))), "SingleCellExperiment")
    expect_identical(dbncs(sce)$edges, expected)
  }
  delayed <- getExportedValue("DelayedArray", "DelayedArray")
  for (values in list(course$x, Matrix::Matrix(course$x, sparse = TRUE))) {
    expect_identical(dbncs(build_experiment(list(delayed(values))))$edges, expected)
  }
})

test_that("an ExpressionSet gives the same edges", {
  skip_if_not_installed("Biobase")
  expect_identical(dbncs(Biobase::ExpressionSet(course$x, Biobase::AnnotatedDataFrame(course$samples)))$edges, expected)
})

test_that("dynGENIE3's list of matrices gives the same edges, in any order of genes", {
  matrices <- lapply(split(seq_along(course$series), course$series), function(columns) course$x[, columns])
  matrices$b <- matrices$b[4:1, ]
  times <- split(course$time, course$series)
  expect_identical(dbncs(unname(matrices), times)$edges, expected)
  expect_identical(dbncs(matrices, times$a)$info$design$series[[2]]$name, "b")
  expect_input_error(dbncs(matrices, times[1:2]), "have 20, 20, 20 columns, and time has 20, 20 values")
  matrices$b <- matrices$b[-1, ]
  expect_input_error(dbncs(matrices, times), "differ in the genes 'noise'")
})

test_that("data frames, sheets and files give the same edges", {
  by_sample <- cbind(course$samples, t(course$x))
  sheet <- data.frame(strain = course$series, id = colnames(course$x), time = course$time)[60:1, ]
  path <- withr::local_tempfile(fileext = ".csv")
  utils::write.csv(course$x, path)
  expect_identical(dbncs(by_sample)$edges, expected)
  expect_identical(dbncs(course$x, samples = sheet, series = "strain")$edges, expected)
  expect_identical(dbncs(as.data.frame(course$x), samples = sheet, series = "strain")$edges, expected)
  expect_identical(infer_planted(x = data.frame(gene = rownames(course$x), unname(course$x)))$edges, expected)
  expect_equal(dbncs(path, samples = sheet, series = "strain")$edges, expected)
})

test_that("times may be factors, labels, integers, durations or named", {
  labels <- paste(course$time, "min")
  named <- rev(stats::setNames(course$time, colnames(course$x)))
  durations <- as.difftime(course$time, units = "mins")
  for (time in list(factor(course$time), factor(labels), as.integer(course$time), durations, named)) {
    expect_identical(dbncs(course$x, time, series = factor(course$series))$edges, expected)
  }
  labels[course$time == 0] <- "pre"
  expect_input_error(dbncs(course$x, labels, series = course$series), "'pre'")
  net <- dbncs(course$x, labels, series = course$series, time_labels = c(pre = 0))
  expect_identical(net$edges, expected)
  expect_identical(net$time_unit, "min")
})

test_that("several columns define a series", {
  samples <- data.frame(hours = course$time, mutant = course$series == "a", dose = 1 + (course$series == "b"))
  se <- build_experiment(samples = samples)
  expect_identical(dbncs(se, "hours", series = c("mutant", "dose"))$edges, expected)
})

test_that("NA is a missing value in a matrix of integers, and an error among the times", {
  rounded <- replace(round(100 * course$x), 5, NA)
  integers <- `storage.mode<-`(rounded, "integer")
  expect_no_warning(net <- infer_planted(x = integers, normalize = FALSE))
  expect_identical(net$edges, infer_planted(x = rounded, normalize = FALSE)$edges)
  expect_match(net$info$notes, "1 missing value", all = FALSE)
  for (time in list(as.integer(course$time), factor(course$time), as.character(course$time))) {
    expect_input_error(dbncs(course$x, replace(time, 7, NA), series = course$series), "'s7'")
  }
})

test_that("gene names are preserved, in any encoding", {
  special_names <- c("NA", "0012", iconv("\u00e9\"`x`", "UTF-8", "latin1"), "Inf")
  net <- infer_planted(x = `rownames<-`(course$x, special_names))
  expect_identical(net$genes, special_names)
  expect_identical(net$edges$source, special_names[match(expected$source, rownames(course$x))])
})

test_that("invalid data raises an input error with its cause", {
  expect_input_error(infer_planted(x = t(course$x)), "60 values for 4 samples.*transpose")
  expect_input_error(infer_planted(x = unname(course$x)), "genes have no names")
  expect_input_error(infer_planted(x = course$x[c(1, 1:4), ]), "more than one row or column for the gene 'early'")
  expect_input_error(infer_planted(x = format(course$x)), "type character")
  expect_input_error(infer_planted(x = 1:60), "must be a SummarizedExperiment")
  expect_input_error(dbncs(build_experiment(), "day"), "no time column 'day'")
})

test_that("date-times give elapsed time across a change of the clocks", {
  # Clocks in Berlin went forward at 02:00 on 31 March 2024.
  times <- as.POSIXct("2024-03-30 00:00", tz = "Europe/Berlin") + 6 * 3600 * (0:19)
  x <- course$x[, 1:20]
  get_steps <- function(net) unique(diff(net$info$design$series[[1]]$times))
  net <- infer_network(x, "clr", time = times)
  expect_identical(net$time_unit, "h")
  expect_equal(get_steps(net), 6)
  expect_equal(get_steps(infer_network(x, "clr", time = as.POSIXlt(times))), 6)
  expect_equal(get_steps(infer_network(list(x), "clr", time = list(times))), 6)
  expect_equal(get_steps(infer_network(x, "clr", samples = data.frame(id = colnames(x), time = times))), 6)
  skip_if_not_installed("arrow")
  path <- write_time_course(x, withr::local_tempfile(fileext = ".parquet"), time = times)
  expect_equal(get_steps(infer_network(path, "clr")), 6)
  expect_equal(get_steps(infer_network(read_time_course(path), "clr")), 6)
})
