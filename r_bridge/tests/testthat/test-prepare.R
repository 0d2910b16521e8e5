skip_if_not_installed("SingleCellExperiment")

assay <- SummarizedExperiment::assay
counts <- withr::with_seed(1, matrix(rpois(60 * 120, 2), 60, dimnames = list(paste0("g", 1:60), NULL)))
cells <- SingleCellExperiment::SingleCellExperiment(
  list(counts = Matrix::Matrix(counts, sparse = TRUE)),
  colData = data.frame(day = rep(c("day 0", "day 1", "day 3"), 40), type = factor(rep(c("B", "T"), each = 60)))
)

test_that("pseudobulk sums the counts of each time and series", {
  pooled <- pseudobulk(cells, "day", "type")
  expect_identical(pooled$time, c(0, 1, 3, 0, 1, 3))
  expect_identical(pooled$n_cells, rep(20L, 6))
  expect_equal(unname(t(assay(pooled))), unname(rowsum(t(counts), paste(cells$type, cells$day))))
  expect_identical(rownames(pooled), rownames(counts))
  net <- infer_network(pooled, "clr")
  expect_identical(net$time_unit, "d")
  expect_match(net$info$preparation, "120 cells", all = FALSE)
})

test_that("pseudotime may be columns or a matrix of branches", {
  branches <- cbind(Lineage1 = c(1:60, rep(NA, 60)), Lineage2 = c(rep(NA, 60), 1:60))
  binned <- bin_pseudotime(cells, branches, n_bins = 3)
  expect_equal(unname(t(assay(binned))), unname(rowsum(t(counts), rep(1:6, each = 20))))
  expect_identical(as.character(binned$series), rep(colnames(branches), each = 3))
  cells$Lineage1 <- branches[, 1]
  cells$Lineage2 <- branches[, 2]
  expect_identical(assay(bin_pseudotime(cells, colnames(branches), n_bins = 3)), assay(binned))
  expect_input_error(bin_pseudotime(cells, 1:5), "5 values for 120 samples")
  expect_input_error(bin_pseudotime(cells, "Lineage1", bins = 3), "Valid keywords: .*n_bins")
})

test_that("counts are read with a sheet, filtered and normalised", {
  bulk <- 50 * counts[, 1:12] + 100
  bulk["g1", ] <- 0
  bulk["g2", ] <- rep(c(100, 1e4, 1e6), each = 4) + 1:12
  colnames(bulk) <- paste0("s", 1:12)
  path <- withr::local_tempfile(fileext = ".csv")
  utils::write.csv(bulk, path)
  se <- read_expression(path, samples = data.frame(id = colnames(bulk), time = rep(c("0", "30m", "1h"), each = 4)))
  expect_identical(assay(se), bulk)
  SummarizedExperiment::rowData(se)$symbol <- toupper(rownames(se))
  expressed <- filter_expressed(se)
  expect_identical(SummarizedExperiment::rowData(expressed)$symbol, paste0("G", 2:60))
  expect_true("g2" %in% rownames(filter_changing(expressed, fdr = 1, top_genes = 2)))
  expect_equal(mean(assay(normalize_counts(expressed))["g2", 5:8]), log2(1e4), tolerance = 0.05)
})

test_that("Python warnings are raised in R", {
  path <- withr::local_tempfile(fileext = ".csv")
  utils::write.csv(course$x, path)
  expect_warning(read_expression(path, samples = course$samples[-3, ]), "left out: 's3'")
})

test_that("a sparse file stays sparse", {
  directory <- withr::local_tempdir()
  counts <- Matrix::sparseMatrix(c(1, 3, 2, 3), c(1, 1, 2, 4), x = c(5, 1, 2, 7), dims = c(3, 4))
  Matrix::writeMM(counts, file.path(directory, "matrix.mtx"))
  writeLines(paste0("id", 1:3, "\tg", 1:3), file.path(directory, "genes.tsv"))
  writeLines(paste0("cell", 1:4), file.path(directory, "barcodes.tsv"))
  values <- SummarizedExperiment::assay(read_expression(directory))
  expect_s4_class(values, "dgCMatrix")
  expect_equal(unname(as.matrix(values)), as.matrix(counts))
})
