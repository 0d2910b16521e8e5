net <- infer_planted()
weights <- matrix(c(0, 0.2, 0.9, 0, 0.5, 0.1), 2, dimnames = list(c("a", "b"), c("a", "b", "c")))

test_that("a weight matrix has row = regulator, on import and export", {
  converted <- as_network(weights)
  expect_identical(unlist(converted$edges[1, c("source", "target")]), c(source = "a", target = "b"))
  expect_identical(as_weight_matrix(converted), weights)
  expect_identical(as.matrix(as_weight_matrix(weights, sparse = TRUE)), weights)
  expect_identical(dimnames(as_weight_matrix(infer_planted(regulators = "off"))), list("off", rownames(course$x)))
  few_targets <- as_network(as_weight_matrix(infer_planted(targets = "off")))
  expect_identical(unique(few_targets$edges$target), "off")
})

test_that("a graph has every gene, and each selected edge once", {
  skip_if_not_installed("igraph")
  graph <- as_igraph(weights, top = 1)
  expect_identical(igraph::V(graph)$name, c("a", "b", "c"))
  expect_identical(igraph::as_data_frame(graph)[1:3], data.frame(from = "a", to = "b", score = 0.9))
  expect_identical(igraph::ecount(as_igraph(net)), as.double(sum(net$edges$called)))
  undirected <- as_igraph(abs(stats::cor(t(course$x))))
  expect_false(igraph::is_directed(undirected))
  expect_identical(igraph::ecount(undirected), 6)
  expect_false(as_network(undirected)$directed)
  expect_identical(evaluate_network(as_igraph(net), reference)$tp, 2)
})

test_that("a graph's genes come from its names or its GraphML identifiers, and never from its indices", {
  skip_if_not_installed("igraph")
  graph <- igraph::make_graph(c(1, 2))
  expect_input_error(as_network(graph), "vertices have no names")
  igraph::V(graph)$id <- c("lexA", "recA")
  expect_identical(as_network(graph)$genes, c("lexA", "recA"))
})

test_that("graphs and files select the same edges from the ranking", {
  skip_if_not_installed("igraph")
  path <- withr::local_tempfile(fileext = ".graphml")
  get_pairs <- function(graph) sort(apply(igraph::as_edgelist(graph), 1, paste, collapse = " "))
  expect_identical(get_pairs(as_igraph(weights, top_per_regulator = 1)), c("a b", "b a"))
  expect_identical(get_pairs(as_igraph(weights, min_score = 0.5)), c("a b", "a c"))
  for (selection in list(list(top = 7), list(top_per_regulator = 2, top = 5), list(min_score = net$edges$score[9]))) {
    do.call(write_network, c(list(net, path), selection))
    expected <- get_pairs(igraph::read_graph(path, "graphml"))
    expect_identical(get_pairs(do.call(as_igraph, c(list(net), selection))), expected)
  }
  net$edges$called <- FALSE
  expect_warning(as_igraph(net), "Set top, top_per_regulator")
  expect_input_error(as_igraph(net, top_per_regulator = 0), "top_per_regulator must be an integer")
})

test_that("evaluation matches a manual confusion matrix", {
  scores <- evaluate_network(weights, data.frame(regulator = "a", target = "c"), top = 2)
  expect_identical(scores[c("tp", "fp", "fn", "tn", "aupr")], list(tp = 1, fp = 1, fn = 0, tn = 2, aupr = 0.5))
})

test_that("edits to the edges reach Python", {
  net$edges <- net$edges[net$edges$target != "late", ]
  expect_identical(evaluate_network(net, reference)$tp, 1)
})

test_that("printing and summaries show the result", {
  expect_output(print(net), paste("4 genes by dbncs:", sum(net$edges$called), "edges called, of 12 ranked"))
  design <- "Design: 60 samples in 3 series, at times 0, 10, 20, ..., 190; 57 transitions"
  expect_output(print(net), design, fixed = TRUE, width = 200)
  expect_output(print(summary(net)), design, fixed = TRUE)
  expect_identical(regulators(net)$regulator[1], "early")
  expect_setequal(subnetwork(net, c("early", "noise"), steps = 0)$genes, c("early", "noise"))
})

test_that("methods, networks, matrices and files are compared together", {
  path <- withr::local_tempfile(fileext = ".csv")
  utils::write.csv(as_weight_matrix(net), path)
  entries <- list("dbncs", net = net, matrix = as_weight_matrix(net), file = path)
  entries$short <- list("dbncs", list(max_lag = 1))
  result <- compare_networks(course$x, entries, truth = reference, time = course$time, series = course$series)
  expect_identical(rownames(result$table), c("dbncs", "net", "matrix", "file", "short"))
  expect_identical(result$table$aupr[1:4], rep(evaluate_network(net, reference)$aupr, 4))
  expect_identical(result$networks$dbncs$edges, net$edges)
  expect_identical(result$networks$short$parameters$max_lag, 1L)
  expect_output(print(result), "aupr")
})

test_that("without a reference there is overlap, agreement and a consensus", {
  result <- compare_networks(list(ours = net, again = as_weight_matrix(net)))
  expect_equal(result$overlap, matrix(1, 2, 2, dimnames = rep(list(c("ours", "again")), 2)))
  expect_identical(result$consensus$edges$source[1], net$edges$source[1])
})

test_that("R's own methods run in this session, and a failure loses no other result", {
  skip_if_not_installed("parmigene")
  skip_if_not_installed("bnlearn")
  x <- rbind(course$x, copy = course$x["late", ] + course$x["noise", ] + sin(1:60) / 5)
  expect_warning(result <- compare_networks(c("parmigene::clr", "bnlearn::gs", "tdbn"), data = x), "tdbn failed")
  expect_named(result$failures, "tdbn")
  expected <- parmigene::clr(parmigene::knnmi.all(x))
  expect_equal(as_weight_matrix(result$networks$`parmigene::clr`), expected - diag(diag(expected)))
  arcs <- bnlearn::gs(as.data.frame(t(x)))
  expect_identical(evaluate_network(result$networks$`bnlearn::gs`, arcs)$f1, 1)
  expect_false("rpy2" %in% names(reticulate::import("sys")$modules))
})

test_that("each plot draws, and restores the device's parameters", {
  expect_match(render_svg(net), "called edges")
  expect_match(render_svg(net, data = course$x, edge = c("early", "off")), "early represses off.*10")
  expect_match(render_svg(net, type = "regulators"), "Evidence")
  expect_match(render_svg(net, course$x, type = "heatmap"), "noise")
  expect_match(render_svg(compare_networks(list(ours = net), truth = reference), type = "roc"), "ours: AUROC")
  expect_input_error(plot(net, edge = c("early", "off")), "requires data")

  withr::local_pdf(NULL)
  grDevices::dev.control("enable")
  margins <- graphics::par("mar")
  plot(net)
  expect_identical(graphics::par("mar"), margins)
  recorded <- unlist(lapply(grDevices::recordPlot()[[1]], function(step) as.list(step[[2]])), recursive = FALSE)
  image <- Find(function(value) inherits(value, "nativeRaster"), recorded)
  expect_identical(dim(image), c(1400L, 1400L))
  expect_gt(length(unique(as.vector(unclass(image)))), 10)
})

test_that("the report contains the design", {
  path <- write_report(net, withr::local_tempfile(fileext = ".html"), data = course$x, truth = reference)
  expect_match(readLines(path, warn = FALSE), "60 samples", all = FALSE)
})
