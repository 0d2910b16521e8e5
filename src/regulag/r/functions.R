# The R code that Python calls, and the table encoding that the R package shares with it.
# Matrices arrive as samples by genes, without names: R packages alter or reject some gene names, so the
# methods see only g1, g2 and so on.

dispatch <- function(name, request) {
  if (!suppressMessages(requireNamespace(request$package, quietly = TRUE))) {
    return(list(missing = TRUE))
  }
  tryCatch(
    list(value = do.call(name, request$arguments, envir = parent.env(environment()))),
    error = function(error) list(error = conditionMessage(error)),
    interrupt = function(interrupt) list(interrupted = TRUE)
  )
}

# The counterparts of regulag.r.tables. `columns` is a named list, whose nested columns are dropped.
encode_table <- function(columns, rows = NULL) {
  columns <- Filter(function(column) is.atomic(column) && length(column) == NROW(column), as.list(columns))
  list(
    .type = "table",
    names = encode_strings(names(columns)),
    columns = unname(lapply(columns, encode_column)),
    rows = encode_strings(rows)
  )
}

encode_strings <- function(x) {
  if (!is.null(x)) as.list(enc2utf8(replace(as.character(x), is.na(x), "")))
}

# Times become text with their unit or UTC offset, which keeps intervals right across a change of the clocks.
encode_column <- function(column) {
  if (is.numeric(column) || is.logical(column)) {
    return(list(type = typeof(column), values = as.array(as.double(column))))
  }
  labels <- as.character(column)
  if (inherits(column, "POSIXct")) labels <- sub("(..)$", ":\\1", format(column, "%Y-%m-%dT%H:%M:%OS%z"))
  if (inherits(column, "difftime")) labels <- ifelse(is.na(column), NA, paste(column, units(column)))
  levels <- if (is.factor(column)) levels(column) else unique(labels)
  levels <- levels[!is.na(levels)]
  list(
    type = if (is.ordered(column)) "ordered" else if (is.factor(column)) "factor" else "character",
    values = as.array(match(labels, levels, nomatch = 0L) - 1L),
    levels = encode_strings(levels)
  )
}

decode_table <- function(encoded) {
  columns <- stats::setNames(lapply(encoded$columns, decode_column), as.character(encoded$names))
  table <- list2DF(columns, nrow = length(encoded$rows))
  # Unlike rownames<-, this keeps duplicate names.
  if (is.null(encoded$rows)) table else structure(table, row.names = as.character(encoded$rows))
}

decode_column <- function(column) {
  values <- as.vector(column$values)
  if (is.null(column$levels)) return(as.vector(replace(values, is.nan(values), NA), column$type))
  levels <- as.character(column$levels)
  labels <- c(NA, levels)[values + 2L]
  if (column$type == "character") labels else factor(labels, levels, ordered = column$type == "ordered")
}

build_sparse_matrix <- function(x, i, p, shape) {
  loadNamespace("Matrix")
  methods::new("dgCMatrix", x = x, i = i, p = p, Dim = shape)
}

name_columns <- function(values) {
  colnames(values) <- paste0("g", seq_len(ncol(values)))
  values
}

# Restores the session's random number generator afterwards.
with_seed <- function(seed, code) {
  session <- globalenv()
  previous <- session$.Random.seed
  on.exit(if (is.null(previous)) rm(".Random.seed", envir = session) else session[[".Random.seed"]] <- previous)
  set.seed(seed, kind = "Mersenne-Twister", normal.kind = "Inversion", sample.kind = "Rejection")
  code
}

run_genie3 <- function(values, regulators, targets, seeds, ...) {
  expression <- t(name_columns(values))
  genes <- rownames(expression)
  score_target <- function(target, seed) {
    weights <- with_seed(seed, GENIE3::GENIE3(expression, genes[regulators], target, ...))
    weights[genes[regulators], 1]
  }
  unname(do.call(rbind, Map(score_target, genes[targets], seeds)))
}

run_minet_aracne <- function(values, estimator, eps) {
  bins <- if (startsWith(estimator, "mi.")) "equalfreq" else "none"
  unname(minet::aracne(minet::build.mim(name_columns(values), estimator, bins), eps))
}

# Jitter breaks ties here, because parmigene's threads all add the same noise, which correlates tied genes.
estimate_mutual_information <- function(values, k, seed) {
  jitter <- with_seed(seed, stats::runif(length(values), max = 1e-10))
  parmigene::knnmi.all(t(scale(values) + jitter), k, noise = 0)
}

run_parmigene_aracne <- function(values, k, seed, eps) {
  parmigene::aracne.a(estimate_mutual_information(values, k, seed), eps)
}

run_parmigene_clr <- function(values, k, seed) {
  parmigene::clr(estimate_mutual_information(values, k, seed))
}

# Row = parent. An arc whose direction is not identified counts half in each order.
run_bnlearn <- function(values, algorithm, test, alpha, max_sx = NULL) {
  learn <- getExportedValue("bnlearn", algorithm)
  table <- as.data.frame(name_columns(values))
  # Its warnings concern conflicts among v-structures, which leave those arcs undirected.
  learned <- suppressWarnings(learn(table, test = test, alpha = alpha, max.sx = max_sx))
  arcs <- unname(bnlearn::amat(learned))
  arcs / pmax(arcs + t(arcs), 1)
}

build_experiment <- function(assays, genes, samples, metadata, embeddings = NULL, gene_pairs = NULL) {
  experiment <- SummarizedExperiment::SummarizedExperiment(
    assays,
    rowData = S4Vectors::DataFrame(genes, check.names = FALSE),
    colData = S4Vectors::DataFrame(samples, check.names = FALSE),
    metadata = metadata
  )
  dimnames(experiment) <- list(rownames(genes), rownames(samples))
  if (!is.null(embeddings)) {
    experiment <- methods::as(experiment, "SingleCellExperiment")
    SingleCellExperiment::reducedDims(experiment) <- embeddings
    SingleCellExperiment::rowPairs(experiment) <- lapply(gene_pairs, function(weights) {
      entries <- Matrix::mat2triplet(weights)
      S4Vectors::SelfHits(entries$i, entries$j, nrow(weights), x = entries$x)
    })
  }
  experiment
}

extract_slots <- function(experiment) {
  if (is.character(experiment)) experiment <- readRDS(experiment)
  if (!inherits(experiment, "SummarizedExperiment")) {
    stop("The object is a ", class(experiment)[1], ", and must be a SummarizedExperiment.")
  }
  to_numeric_matrix <- function(values) {
    if (inherits(values, "sparseMatrix") || inherits(values, "Array") && S4Arrays::is_sparse(values)) {
      methods::as(methods::as(methods::as(values, "CsparseMatrix"), "generalMatrix"), "dMatrix")
    } else {
      as.matrix(values)
    }
  }
  assays <- lapply(SummarizedExperiment::assays(experiment, withDimnames = FALSE), to_numeric_matrix)
  labels <- methods::allNames(assays)
  default_labels <- c("X", paste0("assay", seq_along(assays) + 1))[seq_along(assays)]
  names(assays) <- ifelse(nzchar(labels), labels, default_labels)
  # The names are passed separately, because as.data.frame() makes row names unique.
  encode_annotation <- function(annotation, names) {
    table <- BiocGenerics::as.data.frame(annotation, optional = TRUE)
    encode_table(table, if (is.null(names)) rownames(table) else names)
  }
  slots <- list(
    assays = assays,
    genes = encode_annotation(SummarizedExperiment::rowData(experiment), rownames(experiment)),
    samples = encode_annotation(SummarizedExperiment::colData(experiment), colnames(experiment)),
    metadata = S4Vectors::metadata(experiment)
  )
  if (inherits(experiment, "SingleCellExperiment")) {
    slots$embeddings <- lapply(SingleCellExperiment::reducedDims(experiment), as.matrix)
    pairs <- SingleCellExperiment::rowPairs(experiment, asSparse = TRUE)
    slots$gene_pairs <- lapply(pairs, to_numeric_matrix)
  }
  slots
}
