#' A network of ranked edges
#'
#' A plain R list, which [saveRDS()] and `parallel::mclapply()` preserve.
#'
#' Its `edges` are a data frame with a row for each ordered pair, best first:
#'
#' * `source`, `target`: the regulator and its target.
#' * `score`: ranks the edges, higher first.
#' * `called`: whether the edge is in the method's final network.
#' * `sign`: 1 activates, -1 represses, 0 unknown.
#' * `lag`, `delay`: the delay in sampling steps and in the data's unit of time, or `NA`.
#'
#' `kinetic` adds `delay_lower` and `delay_upper`, the `model_` columns that [predict_knockout()] needs and, with
#' a prior, `in_prior`, `prior_sign` and `contradicts_prior`.
#'
#' The other elements are `genes`, `method`, `parameters`, `time_unit`, `directed`,
#' `candidate_regulators`, `candidate_targets`, `gene_table` (estimates for each gene) and `info` (the design
#' as resolved, the preparation applied, and notes).
#'
#' @param x,object A network.
#' @param ... Not used.
#' @return `summary()` gives a list of the `text` that it prints and the ranked [regulators()].
#'   `as.data.frame()` gives the edges.
#' @examples
#' net <- as_network(data.frame(source = c("lexA", "lexA"), target = c("recA", "uvrD"), score = c(0.9, 0.4)))
#' net
#' summary(net)
#' @name regulag_network
NULL

new_network <- function(edges, description) {
  metadata <- jsonlite::parse_json(description, simplifyVector = TRUE, simplifyDataFrame = FALSE)
  # Simplifying would read a gene named NA or Inf as a number.
  unsimplified <- jsonlite::parse_json(description)
  for (field in c("genes", "candidate_regulators", "candidate_targets")) {
    if (!is.null(unsimplified[[field]])) metadata[[field]] <- as.character(unsimplified[[field]])
  }
  if (!is.null(metadata$gene_table)) {
    columns <- lapply(metadata$gene_table$columns, function(column) if (length(column) > 0) column else logical())
    metadata$gene_table <- list2DF(columns)
    rownames(metadata$gene_table) <- as.character(unsimplified$gene_table$genes)
  }
  metadata$format_version <- NULL
  structure(c(list(edges = edges), metadata), description = description, class = "regulag_network")
}

#' @rdname regulag_network
#' @export
print.regulag_network <- function(x, ...) {
  cat(
    "Network of ", format_count(length(x$genes)), " genes", if (x$method != "unknown") paste(" by", x$method), ": ",
    format_count(nrow(select_edges(x))), if (!x$directed) " undirected", " edges called, of ",
    format_count(nrow(x$edges) %/% (2 - x$directed)), " ranked\n",
    sep = ""
  )
  design <- if (!is.null(x$info$design)) paste("Design:", format_design(x$info$design, x$time_unit))
  writeLines(strwrap(as.character(c(design, x$info$preparation, x$info$notes)), indent = 2, exdent = 4))
  if (nrow(x$edges) > 0) print(format_edges(select_edges(x, top = 6)), digits = 3, row.names = FALSE)
  invisible(x)
}

format_count <- function(count) {
  format(count, big.mark = ",", scientific = FALSE)
}

# Printing must work without Python, so this repeats the design line of the Python summary.
format_design <- function(design, time_unit) {
  samples <- paste(format_count(design$n_samples), "samples")
  if (length(design$series) == 0) return(paste(samples, "without times"))
  times <- sort(unique(unlist(lapply(design$series, `[[`, "times"))))
  labels <- ifelse(abs(times) >= 1000, sprintf("%.0f", times), sprintf("%.4g", times))
  if (length(labels) > 12) labels <- c(labels[1:3], "...", labels[length(labels)])
  replicates <- unique(range(unlist(lapply(design$series, `[[`, "replicates"))))
  paste0(
    samples, " in ", format_count(length(design$series)), " series, at times ",
    paste(c(toString(labels), time_unit), collapse = " "), "; ",
    if (max(replicates) > 1) paste0(paste(replicates, collapse = " to "), " replicates; "),
    format_count(design$n_transitions), " transitions"
  )
}

# A delay below the sampling interval is only an upper bound.
format_edges <- function(edges) {
  is_bound <- edges[["delay_lower"]] %in% 0
  if (any(is_bound)) edges$delay <- ifelse(is_bound, paste("<=", signif(edges$delay_upper, 3)), signif(edges$delay, 3))
  edges[intersect(c("source", "target", "score", "called", "sign", "delay", "in_prior"), names(edges))]
}

#' @rdname regulag_network
#' @export
summary.regulag_network <- function(object, ...) {
  text <- call_python("call_network_method", object, "summary")
  structure(list(text = text, regulators = regulators(object)), class = "regulag_summary")
}

#' @export
print.regulag_summary <- function(x, ...) {
  writeLines(x$text)
  invisible(x)
}

#' @rdname regulag_network
#' @export
as.data.frame.regulag_network <- function(x, ...) {
  x$edges
}

# `Network.chosen_edges` of the Python package, so that print() and as_igraph() work without Python.
select_edges <- function(net, top = NULL, top_per_regulator = NULL, min_score = NULL) {
  validate_count("top", top)
  validate_count("top_per_regulator", top_per_regulator)
  if (!is.null(min_score) && !(is.numeric(min_score) && isTRUE(is.finite(min_score)))) {
    raise_input_error("min_score must be a number, and is ", toString(min_score), ".")
  }
  edges <- net$edges
  if (is.null(c(top, top_per_regulator, min_score))) edges <- edges[edges$called, ]
  if (!is.null(min_score)) edges <- edges[edges$score >= min_score, ]
  if (!is.null(top_per_regulator)) {
    edges <- edges[stats::ave(seq_len(nrow(edges)), edges$source, FUN = seq_along) <= top_per_regulator, ]
  }
  if (!is.null(top)) edges <- utils::head(edges, 2 * top) # an undirected pair has two rows
  if (!net$directed) {
    endpoints <- lapply(edges[c("source", "target")], match, unique(c(edges$source, edges$target)))
    edges <- edges[!duplicated(complex(real = do.call(pmin, endpoints), imaginary = do.call(pmax, endpoints))), ]
  }
  if (is.null(top)) edges else utils::head(edges, top)
}

validate_count <- function(name, value) {
  if (!is.null(value) && !(is.numeric(value) && isTRUE(value >= 1 & value == round(value)))) {
    raise_input_error(name, " must be an integer of at least 1, and is ", toString(value), ".")
  }
}

#' The regulators to perturb first, and the network around them
#'
#' `regulators()` ranks regulators by the evidence that they act in this experiment, so it helps even when
#' no edge is called. `subnetwork()` keeps some genes, their neighbours and every ranked edge among them.
#'
#' @param net A [regulag_network], or anything that [as_network()] takes.
#' @param genes The names of genes.
#' @param steps How many called edges to follow from `genes`, upstream and downstream.
#' @return `regulators()` gives a data frame, best first, with each `regulator`'s `evidence`, its counts of
#'   called, activated and repressed targets, its mean `sign`, median `delay` and `top_targets`. The method
#'   `kinetic` adds `fdr` and, with a prior, `direction`, `onset`, `peak_time` and `n_prior_targets`.
#' @examples
#' net <- as_network(data.frame(source = c("a", "a", "b"), target = c("b", "c", "d"), score = 3:1))
#' regulators(net)
#' subnetwork(net, "c")
#' @export
regulators <- function(net) {
  call_python("call_network_method", net, "regulators")
}

#' @rdname regulators
#' @export
subnetwork <- function(net, genes, steps = 1) {
  result <- call_python("call_network_method", net, "subnetwork", as.list(as.character(genes)), steps = steps)
  structure(result, design = attr(net, "design"))
}

#' Convert networks
#'
#' @param x For `as_network()`: a weight matrix with row = regulator (as GENIE3, minet and parmigene
#'   return), a data frame of edges, an igraph with vertex names, a bnlearn graph, or a file.
#'   The others take those too.
#' @param directed Whether the edges have a direction. By default they do unless their weights are symmetric.
#' @param sparse Whether to return a `dgCMatrix`, which suits a whole genome.
#' @param top,top_per_regulator,min_score Select from the whole ranking, called or not: at most this many
#'   edges, at most this many from each regulator, and those with at least this score. They can be combined.
#' @return `as_network()` gives a [regulag_network]. `as_weight_matrix()` gives the scores as GENIE3 does:
#'   row = regulator, column = target, and 0 for a pair that is not listed. `as_igraph()` gives a graph of
#'   every gene and the called edges, with their columns as attributes.
#' @examples
#' net <- as_network(data.frame(source = c("a", "a", "b"), target = c("b", "c", "c"), score = 3:1))
#' as_weight_matrix(net)
#' if (requireNamespace("igraph", quietly = TRUE)) as_igraph(net)
#' @export
as_network <- function(x, directed = NULL) {
  if (inherits(x, "regulag_network") && is.null(directed)) x else call_python("as_network", x, directed = directed)
}

#' @rdname as_network
#' @export
as_weight_matrix <- function(x, sparse = FALSE) {
  net <- as_network(x)
  list_axis_genes <- function(candidates, listed) {
    union(if (is.null(candidates)) net$genes else intersect(net$genes, candidates), listed)
  }
  edges <- net$edges
  genes <- list(
    list_axis_genes(net$candidate_regulators, edges$source),
    list_axis_genes(net$candidate_targets, edges$target)
  )
  # A tall matrix could be misread as genes by regulators.
  if (diff(lengths(genes)) < 0) names(genes) <- c("regulator", "target")
  weights <- Matrix::sparseMatrix(
    match(edges$source, genes[[1]]), match(edges$target, genes[[2]]),
    x = edges$score, dims = lengths(genes), dimnames = genes
  )
  if (sparse) Matrix::drop0(weights) else as.matrix(weights)
}

#' @rdname as_network
#' @export
as_igraph <- function(x, top = NULL, top_per_regulator = NULL, min_score = NULL) {
  require_package("igraph")
  net <- as_network(x)
  edges <- select_edges(net, top, top_per_regulator, min_score)
  if (nrow(edges) == 0) {
    warning(
      "The graph has no edges, because none of the ", format_count(nrow(net$edges)), " ranked edges is selected. ",
      "Set top, top_per_regulator or a lower min_score to select from the ranking.",
      call. = FALSE
    )
  }
  edges <- edges[!startsWith(names(edges), "model_")]
  genes <- union(net$genes, c(edges$source, edges$target))
  igraph::graph_from_data_frame(edges, net$directed, vertices = data.frame(name = genes))
}
