skip_if_not_installed("arrow")

test_that("Parquet and Feather round-trip a complete network", {
  net <- infer_planted("kinetic", time_unit = "min", x = `rownames<-`(course$x, c("NA", "1-Mar", "a\"b", "0012")))
  attr(net, "design") <- NULL
  for (extension in c(".parquet", ".feather")) {
    path <- withr::local_tempfile(fileext = extension)
    write_network(net, path)
    expect_identical(read_network(path), net)
  }
})

test_that("other formats and unreadable files go through Python", {
  net <- infer_planted()
  path <- withr::local_tempfile(fileext = ".tsv")
  write_network(net, path)
  expect_equal(read_network(path)$edges, net$edges)
  corrupt <- withr::local_tempfile(fileext = ".parquet", lines = "PAR1")
  expect_input_error(read_network(corrupt), basename(corrupt))
  expect_input_error(read_time_course(corrupt), "cannot be read")
  expect_input_error(write_network(net, withr::local_tempfile(fileext = ".docx")), "names no format")
})

test_that("a time course preserves its names, types and unit", {
  samples <- data.frame(minutes = course$time, strain = factor(course$series, c("c", "b", "a")), lane = 1:60)
  se <- build_experiment(samples = samples)
  path <- withr::local_tempfile(fileext = ".feather")
  table <- read_time_course(write_time_course(se, path, "minutes", "strain", time_unit = "min"))
  expect_identical(table$sample, colnames(course$x))
  expect_identical(table$time, course$time)
  expect_identical(table$series, samples$strain)
  expect_identical(table$lane, as.character(1:60))
  expect_identical(unname(as.matrix(table[rownames(course$x)])), unname(t(course$x)))
  for (data in list(table, arrow::read_feather(path, as_data_frame = FALSE), path)) {
    expect_identical(dbncs(data)[c("edges", "time_unit")], list(edges = infer_planted()$edges, time_unit = "min"))
  }
})

test_that("a time course that could not be read back is rejected", {
  path <- withr::local_tempfile(fileext = ".parquet")
  clashing <- `rownames<-`(course$x, c("time", "b", "c", "d"))
  expect_input_error(write_time_course(clashing, path, course$time), "named 'time'")
  expect_input_error(write_time_course(course$x, path), "no column 'time'")
  expect_input_error(write_time_course(course$x, "course.csv", course$time), "must end in .parquet")
  expect_false(file.exists(path))
})
