test_that("integer-valued doubles reach the method as integers", {
  net <- micrat(course$x, course$time, series = course$series, lag = 2, theta = 0.5, seed = 3e9, n_jobs = 2)
  expect_identical(net$method, "micrat")
  expect_identical(net$parameters[c("lag", "theta", "seed")], list(lag = 2L, theta = 0.5, seed = 3e9))
})

test_that("regulators may be names, a factor, a mask or one gene", {
  for (regulators in list("early", factor(c("early", NA)), c(TRUE, FALSE, NA, FALSE), c(id = "early"))) {
    expect_identical(unique(infer_planted(regulators = regulators)$edges$source), "early")
  }
})

test_that("the default method takes steady states and a prior, and gives a table of genes", {
  knockouts <- build_experiment(list(course$x[, 1:5]), data.frame(perturbed = c(rownames(course$x), NA)))
  net <- infer_network(build_experiment(), steady_state = knockouts, prior = reference)
  expect_identical(net$method, "kinetic")
  expect_setequal(rownames(net$gene_table), rownames(course$x))
  expect_false(identical(net$edges, infer_network(build_experiment())$edges))
})

test_that("an input error is an R condition with Python's message", {
  python <- tryCatch(
    reticulate::import("regulag.methods.registry")$get_method("dbncs")$configure(list(max_lag = 1.5)),
    error = function(error) reticulate::py_last_error()$value
  )
  error <- expect_input_error(infer_planted(max_lag = 1.5), "max_lag")
  expect_identical(conditionMessage(error), python)
  expect_input_error(infer_planted("micrta"), "no method 'micrta'")
  expect_input_error(infer_network(course$x, "dbncs", course$time), "must be named")
})

test_that("the methods' help comes from Python", {
  methods <- list_methods()
  expect_identical(methods$needs_times[match(c("micrat", "genie3"), methods$method)], c(TRUE, FALSE))
  expect_identical(method_parameters("dbncs")$parameter, setdiff(names(infer_planted()$parameters), "seed"))
})

test_that("a checkpoint is resumed, and rejected for other data", {
  directory <- withr::local_tempdir()
  first <- infer_planted(checkpoint = directory)
  expect_gt(length(list.files(directory)), 0)
  expect_identical(infer_planted(checkpoint = directory)$edges, first$edges)
  expect_input_error(infer_planted(x = course$x^2, checkpoint = directory), "checkpoint")
})

test_that("a Dask scheduler's address sends the work to its workers", {
  skip_if_not(reticulate::py_module_available("distributed"))
  session <- reticulate::py_run_string(
    "from distributed import LocalCluster
loopback = {'protocol': 'tcp', 'host': '127.0.0.1', 'dashboard_address': '127.0.0.1:0'}
cluster = LocalCluster(n_workers=1, processes=False, **loopback)",
    local = TRUE
  )
  withr::defer(session$cluster$close())
  expect_identical(infer_planted(executor = session$cluster$scheduler_address)$edges, infer_planted()$edges)
  expect_gt(session$cluster$scheduler$n_tasks, 0)
})

test_that("a bare name is never installed from a registry", {
  expect_input_error(install_regulag("regulag", envname = withr::local_tempfile()), "checkout, a wheel")
})
