# The arguments and results of calls to Python, whose side is regulag.r.serialization. Only numeric arrays and
# lists cross reticulate. Any other object is a list tagged with its `.type`.

encode_value <- function(x) {
  if (inherits(x, "regulag_encoded")) return(unclass(x))
  if (is.null(x) || inherits(x, "python.builtin.object")) return(x)
  if (inherits(x, "regulag_network")) return(encode_network(x))
  if (inherits(x, "igraph")) return(encode_igraph(x))
  if (inherits(x, "bn")) return(encode_matrix(bnlearn::amat(x)))
  if (is_table(x)) return(c(encode_table(x), description = attr(x, "regulag_description")))
  if (inherits(x, "regulag_result")) return(encode_result(x))
  if (length(dim(x)) == 2) return(encode_matrix(x))
  if (is.list(x)) return(lapply(x, encode_value))
  if (!is.atomic(x)) raise_input_error("An object of class ", class(x)[1], " cannot be passed to Python.")
  values <- if (is.numeric(x) || is.logical(x)) as.vector(x) else enc2utf8(as.character(x))
  items <- replace(as.list(values), is.na(values), list(NULL))
  if (length(items) == 1) items[[1]] else items
}

# The JSON description is sent back verbatim, because R's types do not preserve JSON's. `fields` are editable.
encode_network <- function(net) {
  list(
    .type = "network",
    edges = encode_table(net$edges),
    description = attr(net, "description"),
    fields = list(method = net$method, time_unit = net$time_unit, directed = net$directed)
  )
}

encode_igraph <- function(graph) {
  # igraph::read_graph() stores the node identifiers of a GraphML file as `id`.
  attribute <- intersect(c("name", "id"), igraph::vertex_attr_names(graph))
  if (length(attribute) == 0) {
    raise_input_error("The graph's vertices have no names. Set igraph::V(graph)$name to the genes.")
  }
  igraph::V(graph)$name <- as.character(igraph::vertex_attr(graph, attribute[1]))
  encode_table(igraph::as_data_frame(igraph::as_directed(graph)))
}

encode_result <- function(result) {
  list(.type = "result", fields = lapply(result, encode_value), description = attr(result, "regulag_description"))
}

encode_table <- function(table, rows = get_explicit_row_names(table)) {
  load_bridge()$r$encode_table(get_atomic_columns(table), rows)
}

encode_matrix <- function(x) {
  if (is.character(x)) return(encode_table(as.data.frame(x)))
  list(
    .type = "matrix",
    values = as_double_matrix(as.matrix(x)),
    rows = load_bridge()$r$encode_strings(rownames(x)),
    columns = load_bridge()$r$encode_strings(colnames(x)),
    index_name = names(dimnames(x))[1]
  )
}

encode_course <- function(course) {
  sample_names <- colnames(course$values, do.NULL = FALSE, prefix = "")
  encoded <- list(
    .type = "expression",
    values = as_numeric_matrix(course$values),
    layers = lapply(course$layers, as_double_matrix),
    genes = encode_table(course$annotation, course$genes),
    samples = encode_table(course$samples, sample_names),
    metadata = encode_value(course$metadata)
  )
  structure(encoded, class = "regulag_encoded")
}

encode_sample_table <- function(table) {
  metadata <- if (inherits(table, "ArrowTabular")) parse_arrow_metadata(table) else attributes(table)
  metadata <- metadata[intersect(c("time_unit", "preparation", "normalized"), names(metadata))]
  structure(c(encode_table(table), list(metadata = metadata)), class = "regulag_encoded")
}

decode_value <- function(x) {
  if (!is.list(x)) return(x)
  switch(
    if (is.null(x[[".type"]])) "list" else x[[".type"]],
    list = lapply(x, decode_value),
    table = structure(load_bridge()$r$decode_table(x), regulag_description = x$description),
    result = structure(decode_value(x$fields), text = x$text, regulag_description = x$description),
    network = new_network(decode_value(x$edges), x$description),
    expression = decode_expression(x),
    raster = structure(as.vector(x$pixels), dim = x$shape, class = "nativeRaster", channels = 4L)
  )
}

# Returns the arguments of SummarizedExperiment().
decode_expression <- function(x) {
  names <- list(as.character(x$genes$rows), as.character(x$samples$rows))
  list(
    assays = lapply(x$assays, `dimnames<-`, names),
    rowData = decode_value(x$genes),
    colData = decode_value(x$samples),
    metadata = decode_value(x$metadata)
  )
}

as_experiment <- function(slots) {
  require_package("SummarizedExperiment", "BiocManager::install")
  do.call(SummarizedExperiment::SummarizedExperiment, slots, quote = TRUE)
}

is_table <- function(x) {
  inherits(x, c("data.frame", "DataFrame", "ArrowTabular"))
}

# Returns a named list, without list and matrix columns.
get_atomic_columns <- function(table) {
  if (inherits(table, "ArrowTabular")) table <- as.data.frame(table)
  columns <- lapply(seq_along(names(table)), function(j) table[[j]])
  names(columns) <- names(table)
  columns <- lapply(columns, function(column) if (inherits(column, "POSIXlt")) as.POSIXct(column) else column)
  Filter(function(column) is.atomic(column) && length(column) == NROW(column), columns)
}

get_explicit_row_names <- function(table) {
  if (!(is.data.frame(table) && is.integer(attr(table, "row.names")))) rownames(table)
}

# Returns a matrix of doubles, which is sparse if `values` is.
as_numeric_matrix <- function(values) {
  is_delayed_sparse <- inherits(values, "Array") && getExportedValue("S4Arrays", "is_sparse")(values)
  if (inherits(values, "sparseMatrix") || is_delayed_sparse) {
    return(Reduce(methods::as, c("CsparseMatrix", "generalMatrix", "dMatrix"), values))
  }
  values <- as.matrix(values)
  if (!is.numeric(values) && !is.logical(values)) {
    raise_input_error("The matrix has type ", typeof(values), ", and must be numeric. Put gene names in rownames().")
  }
  as_double_matrix(unclass(values))
}

# reticulate would convert an integer NA to a large negative number.
as_double_matrix <- function(x) {
  if (!is.double(x)) storage.mode(x) <- "double"
  x
}
