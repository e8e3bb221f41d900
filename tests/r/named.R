# Writes named.RData, from this folder: the base case, with its labels in another order.
table <- read.csv("../cases/csv/train.csv")
x <- unname(as.matrix(table[1:12]))
rownames(x) <- paste0("S", 1:60)
y <- rev(setNames(table$grade, rownames(x)))
wavelengths <- seq(1100, 1122, 2)
save(x, y, wavelengths, file = "named.RData")
