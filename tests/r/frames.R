# Writes the .rds files in this folder.
set.seed(1)
spc <- matrix(round(rnorm(48), 2), 12, dimnames = list(NULL, c(1100, 1102, 1104, 1106)))
flat <- data.frame(
  made = as.Date("2024-03-01") + 0:11,
  at = as.POSIXct("2024-03-01 10:30", tz = "UTC") + 3600 * (0:11),
  grade = rep(c("Low", "High"), 6), spc, check.names = FALSE
)
saveRDS(flat, "dates.rds")
saveRDS(list(data = flat), "dates_in_list.rds")
nested <- flat[1:3]
nested$spc <- spc
saveRDS(nested, "dates_beside_matrix.rds")
numbered <- flat[-(1:2)]
rownames(numbered) <- c(101:111, 205L)
saveRDS(numbered, "row_numbers.rds")
