skip_if_not_installed("processx")

# Only bounds a deadlock: the tests synchronise on files and exit codes.
timeout_seconds <- 300

test_that("R and the command line exchange files with no Python in R", {
  skip_if_not_installed("arrow")
  withr::local_dir(withr::local_tempdir())
  saveRDS(course, "course.rds")
  script <- build_script_arguments(
    "x <- readRDS('course.rds')",
    "write_time_course(x$x, 'course.parquet', x$time, x$series, time_unit = 'min')",
    "system2(commandArgs(TRUE), '-m regulag infer course.parquet --method dbncs -o net.feather')",
    "saveRDS(print(read_network('net.feather')), 'net.rds')",
    "stopifnot(!reticulate::py_available())"
  )
  processx::run(rscript, c(script, reticulate::py_exe()), timeout = timeout_seconds)
  parts <- c("edges", "genes", "method", "parameters", "time_unit")
  expect_identical(readRDS("net.rds")[parts], infer_planted(time_unit = "min")[parts])
})

test_that("Ctrl-C stops a run, mclapply works after one, and R exits cleanly", {
  skip_on_os("windows")
  withr::local_dir(withr::local_tempdir())
  saveRDS(course, "course.rds")
  # This method's blocks report that they run, and outlast the interrupt of the main thread.
  writeLines(con = "blocking.py", c(
    "import threading, time",
    "from regulag.methods import REGISTRY, base",
    "is_released = threading.Event()",
    "def run_block(shared, block):",
    "    open('running', 'w').close()",
    "    is_released.wait()",
    "    time.sleep(0.5)",
    "class Blocking(base.Method):",
    "    def run(self, course, runner):",
    "        try: list(runner.map(run_block, None, range(2), 'Blocking'))",
    "        finally: is_released.set()",
    "REGISTRY['blocking'] = 'blocking:Blocking'"
  ))
  script <- build_script_arguments(
    "course <- readRDS('course.rds')",
    "run <- function(method) infer_network(course$x, method, time = course$time, series = course$series, n_jobs = 2)",
    "expected <- run('micrat')$edges",
    "blocking <- reticulate::import_from_path('blocking', '.')",
    "cat(tryCatch({ run('blocking'); 'finished' }, interrupt = function(i) 'interrupted'), '')",
    "stopifnot(blocking$threading$active_count() == 1)",
    "forked <- parallel::mclapply(1:2, function(i) run('micrat')$edges, mc.cores = 2)",
    "cat(identical(forked, list(expected, run('micrat')$edges)))"
  )
  session <- processx::process$new(rscript, script, stdout = "stdout", stderr = "stderr")
  withr::defer(session$kill_tree())
  while (session$is_alive() && !file.exists("running")) session$wait(50)
  session$interrupt()
  session$wait(timeout_seconds * 1000)
  expect_identical(session$get_exit_status(), 0L)
  expect_identical(readLines("stdout", warn = FALSE), "interrupted TRUE")
  expect_identical(grep("^Compiling", readLines("stderr"), invert = TRUE, value = TRUE), character())
})

test_that("a Python without regulag raises an error that names install_regulag()", {
  shadow_directory <- withr::local_tempdir()
  writeLines("raise ImportError('not here')", file.path(shadow_directory, "regulag.py"))
  result <- processx::run(
    rscript, build_script_arguments("list_methods()"),
    env = c("current", PYTHONPATH = shadow_directory), error_on_status = FALSE, timeout = timeout_seconds
  )
  expect_match(result$stderr, "Run regulag::install_regulag()", fixed = TRUE)
})
