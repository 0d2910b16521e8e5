#' Built-in regulons and regulator lists
#'
#' Each resource is downloaded once, and verified by its checksum. To work offline, set the environment
#' variable `REGULAG_DATA` before Python starts. [infer_network()] loads both for its `organism`.
#'
#' @param name The regulons, such as `"collectri"`.
#' @param organism Such as `"human"`, `"mouse"` or `"yeast"`.
#' @return `load_regulons()` gives a [regulag_network] of signed edges, with the version, citation and terms of
#'   use in `info$resources`. `load_regulators()` gives the names of transcription factors.
#' @examples
#' \dontrun{
#' load_regulons("collectri", "mouse")
#' head(load_regulators("mouse"))
#' }
#' @export
load_regulons <- function(name, organism = NULL) {
  call_python("priors.load_regulons", name, organism)
}

#' @rdname load_regulons
#' @export
load_regulators <- function(organism) {
  call_python("priors.load_regulators", organism)
}
