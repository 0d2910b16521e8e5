net <- infer_planted("kinetic")

# The ten targets of R0 rise from time 3, on the fat diet only. Each batch has an offset.
samples <- expand.grid(run = c("a", "b"), time = 0:5, diet = c("fat", "chow"), stringsAsFactors = FALSE)
genes <- paste0("g", 1:200)
values <- withr::with_seed(1, matrix(rnorm(200 * 24, 8, 0.2), 200) + outer(rnorm(200, 0, 0.3), samples$run == "b"))
dimnames(values) <- list(genes, paste0("s", 1:24))
is_induced <- samples$diet == "fat" & samples$time >= 3
values[1:10, is_induced] <- values[1:10, is_induced] + 2
prior <- data.frame(source = paste0("R", 0:79 %/% 10), target = genes[1:80], sign = 1)

conditions <- compare_conditions(
  values, c("series", "fat", "chow"),
  time = samples$time, series = samples$diet, batch = samples$run, prior = prior
)
validation <- cross_validate(course$x, "dbncs", time = course$time, series = course$series, n_folds = 2)

test_that("activity is a SummarizedExperiment that can be plotted and written", {
  se <- build_experiment(list(values), samples)
  activity <- estimate_activity(se, prior, series = "diet", batch = "run")
  expect_identical(SummarizedExperiment::assayNames(activity), c("activity", "standard_error"))
  expect_identical(colnames(activity), colnames(values))
  expect_identical(rownames(activity)[1], "R0")
  expect_gt(stats::cor(SummarizedExperiment::assay(activity)["R0", ], is_induced), 0.9)
  expect_match(render_svg(activity[1:2, ], plotter = plot_activity), "R0, FDR")
  path <- withr::local_tempfile(fileext = ".csv")
  write_result(activity, path)
  expect_equal(utils::read.csv(path)$fdr, SummarizedExperiment::rowData(activity)$fdr)
  expect_input_error(plot_activity(se), "result of estimate_activity")
})

test_that("a contrast finds the planted genes and regulator", {
  expect_setequal(conditions$genes$gene[1:10], genes[1:10])
  expect_gt(conditions$genes["g1", "effect"], 0)
  expect_identical(conditions$regulators$regulator[1], "R0")
  expect_output(print(conditions), "fat")
  expect_match(render_svg(conditions), conditions$genes$gene[1])
})

test_that("a validation has a total, and returns to Python unchanged", {
  expect_identical(nrow(validation$folds), 2L)
  expect_lt(validation$total$network, validation$total$persistence)
  expect_output(print(validation), "2 folds of held-out series")
  expect_match(render_svg(validation), "ersistence")
  path <- withr::local_tempfile(fileext = ".csv")
  write_result(validation, path)
  expect_equal(utils::read.csv(path), validation$genes, ignore_attr = TRUE)
})

test_that("a network predicts the same knock-out after saveRDS and after a file", {
  expected <- predict_knockout(net, "early")
  expect_identical(sign(expected[c("early", "off"), "change"]), c(-1, 1))
  rds <- withr::local_tempfile(fileext = ".rds")
  saveRDS(net, rds)
  expect_identical(predict_knockout(readRDS(rds), "early"), expected)
  # Python writes this file from its own network, which never passes through R.
  path <- withr::local_tempfile(fileext = ".parquet")
  data <- write_time_course(course$x, withr::local_tempfile(fileext = ".parquet"), course$time, course$series)
  reticulate::import("regulag")$infer(data)$write(path)
  expect_identical(predict_knockout(path, "early"), expected)
  expect_identical(predict_knockout(read_network(path), "early"), expected)
  expect_input_error(predict_knockout(infer_planted(), "early"), "kinetic")
})

test_that("trajectories repeat each gene, and tables can be subset before plotting", {
  expect_identical(sort(unique(predict_knockout(net, overexpress = "early", times = c(10, 25.5))$time)), c(10, 25.5))
  trajectory <- predict_knockout(net, "early", series = "b", data = course$x)
  expect_identical(nrow(trajectory), 80L)
  expect_match(render_svg(trajectory[trajectory$gene != "noise", ]), "early")
  experiments <- rank_experiments(net, n_genes = 1)
  expect_setequal(experiments$regulator, rownames(course$x))
  expect_match(render_svg(experiments), experiments$regulator[1])
})

test_that("the report takes each result", {
  get_size <- function(...) file.size(write_report(net, withr::local_tempfile(fileext = ".html"), ...))
  sizes <- c(get_size(conditions = conditions), get_size(validation = validation))
  expect_true(all(c(sizes, get_size(knockout = predict_knockout(net, "early"))) > get_size()))
})

test_that("the methods paragraph describes the run, with its annotation", {
  symbols <- c(early = "Fos", late = "Jun", off = "Myc", noise = "Alb")
  annotated <- infer_planted(annotation = symbols, max_lag = 3)
  expect_setequal(annotated$genes, symbols)
  expect_match(describe_methods(annotated), "max_lag ?= ?3")
})

test_that("a simulation returns its prior and the activity of its latent regulators", {
  skip_if_not_installed("SummarizedExperiment")
  simulated <- simulate_time_course(40, n_series = 2, times = 5, n_latent_regulators = 3, prior_wrong = 0)
  expect_identical(dimnames(simulated$activity), list(rownames(simulated$data)[1:3], colnames(simulated$data)))
  expect_identical(evaluate_network(simulated$prior, simulated$truth)$f1, 1)
})
