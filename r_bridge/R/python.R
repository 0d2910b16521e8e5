state <- new.env()

# By default, reticulate downloads a managed environment, which lacks regulag, and resolves its own requirements
# against a package index at each start. Values that the user has set are kept.
without_managed_python <- function(code) {
  settings <- c(RETICULATE_USE_MANAGED_VENV = "no", RETICULATE_CHECK_REQUIRED_PACKAGES = "no")
  settings <- settings[!nzchar(Sys.getenv(names(settings)))]
  if (length(settings) > 0) do.call(Sys.setenv, as.list(settings))
  on.exit(Sys.unsetenv(names(settings)))
  code
}

#' Install the Python side
#'
#' Makes a virtual environment that holds the Python package `regulag`, and that later R sessions find
#' by its name. You need this once, and again after an upgrade. It is not needed where
#' `RETICULATE_PYTHON` names a Python that already has the package.
#'
#' @param source What to install: a checkout's directory, a wheel, or a git URL that starts with `git+`.
#'   By default, the Python sources included in this R package.
#' @param packages More Python packages, such as `"distributed"` for Dask clusters.
#' @param python The Python, 3.11 or later, to base a new environment on. By default reticulate selects one.
#' @param envname The environment's name or path. reticulate finds only the default name by itself.
#' @return The path of the environment's Python, invisibly.
#' @examples
#' \dontrun{
#' install_regulag()
#' install_regulag(packages = "distributed")
#' }
#' @export
install_regulag <- function(source = NULL, packages = NULL, python = NULL, envname = "r-regulag") {
  if (is.null(source)) source <- dirname(system.file("python", "src", package = "regulag"))
  # A bare name would send pip to a registry, where regulag is not published.
  if (file.exists(source)) {
    source <- normalizePath(source)
  } else if (!grepl("^(git[+])?[a-z]+://", source)) {
    raise_input_error("There is no ", sQuote(source, FALSE), ". source must be a checkout, a wheel or a git+ URL.")
  }
  if (!reticulate::virtualenv_exists(envname)) {
    version <- if (is.null(python)) ">=3.11"
    without_managed_python(reticulate::virtualenv_create(envname, python, version = version, packages = FALSE))
  }
  python <- reticulate::virtualenv_python(envname)
  if (system2(python, shQuote(c("-m", "pip", "install", "--upgrade", source, packages))) != 0) {
    stop("pip could not install ", source, ". Its own message is above.", call. = FALSE)
  }
  if (nzchar(Sys.getenv("RETICULATE_PYTHON"))) {
    message("RETICULATE_PYTHON is set, and takes precedence. Unset it, or set it to ", python, ".")
  } else if (reticulate::py_available()) {
    message("Another Python has already started. Restart R to use the new one.")
  } else {
    reticulate::use_virtualenv(envname, required = TRUE)
  }
  invisible(python)
}

# Starts Python on first use. Returns `python`, the module regulag.r.bridge, and `r`, the functions of its functions.R.
load_bridge <- function() {
  if (is.null(state$python)) {
    import_module <- function(name) {
      tryCatch(without_managed_python(reticulate::import(name)), error = raise_python_error)
    }
    versions <- c(import_module("regulag")$`__version__`, getNamespaceVersion("regulag")[[1]])
    if (versions[1] != versions[2]) {
      raise_python_error(simpleError(paste("Python has version", versions[1], "and R has", versions[2])))
    }
    session <- import_module("regulag.r.session")
    state$r <- new.env(parent = baseenv())
    sys.source(session$FUNCTIONS_PATH, state$r)
    session$host_dispatcher <- state$r$dispatch
    state$python <- import_module("regulag.r.bridge")
  }
  state
}

raise_python_error <- function(error) {
  python <- if (reticulate::py_available()) reticulate::py_exe() else "any Python"
  stop(errorCondition(
    paste0(
      "The Python side of regulag could not be loaded from ", python, ". Run regulag::install_regulag() and ",
      "restart R, or set RETICULATE_PYTHON to a Python that has it.\n", conditionMessage(error)
    ),
    class = "regulag_python_error"
  ))
}

# Calls `regulag.<name>`, or a function of the bridge, and raises Python's warnings and input errors in R.
call_python <- function(.name, ...) {
  call_python_with(.name, list(...))
}

call_python_with <- function(name, arguments) {
  arguments <- lapply(arguments, encode_value)
  is_named <- nzchar(methods::allNames(arguments))
  response <- load_bridge()$python$call_function(name, unname(arguments[!is_named]), arguments[is_named])
  for (text in response$warnings) warning(text, call. = FALSE)
  if (!is.null(response$error)) raise_input_error(response$error)
  decode_value(response$value)
}

raise_input_error <- function(...) {
  stop(errorCondition(paste0(...), class = "regulag_input_error"))
}

require_package <- function(package, installer = "install.packages") {
  if (!requireNamespace(package, quietly = TRUE)) {
    stop("This function requires the R package ", package, ". Run: ", installer, "(\"", package, "\")", call. = FALSE)
  }
}
