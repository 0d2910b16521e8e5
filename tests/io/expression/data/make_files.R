# Writes the R data files of test_containers.py.
counts <- matrix(1:6, 3, dimnames = list(c("g1", "g2", "g3"), c("s1", "s2")))
sheet <- data.frame(sample = c("s1", "s2"), time = c(0, 5))
saveRDS(counts, "matrix.rds")
saveRDS(as.data.frame(counts), "frame.rds")
saveRDS(Matrix::Matrix(counts, sparse = TRUE), "sparse.rds")
saveRDS(unname(counts), "unnamed.rds")
save(counts, sheet, file = "workspace.RData")
