# glmnet's side of the races, at its default accuracy. Arrays travel as raw doubles in a folder.
suppressMessages(library(glmnet))
arguments <- commandArgs(trailingOnly = TRUE)
race <- arguments[1]
family <- arguments[2]
alphas <- as.numeric(strsplit(arguments[3], ",")[[1]])
setwd(arguments[4])

load_doubles <- function(name) if (file.exists(name)) readBin(name, 0, file.size(name) / 8)
y <- load_doubles("y")
x <- if (file.exists("starts")) {
  sparseMatrix(
    i = load_doubles("rows") + 1, p = load_doubles("starts"), x = load_doubles("x"),
    dims = c(length(y), length(load_doubles("starts")) - 1)
  )
} else {
  matrix(load_doubles("x"), length(y))
}
lambda <- load_doubles("lambdas")

# The best of a few runs, as for nirclf.
seconds <- function(work) {
  times <- c()
  while (length(times) < 5 && sum(times) < 3) {
    start <- Sys.time()
    result <<- suppressWarnings(work())
    times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
  }
  writeBin(min(times), "seconds")
}

save_fits <- function(fits) {
  by_class <- function(fit) if (family == "multinomial") coef(fit) else list(coef(fit))
  writeBin(unlist(lapply(fits, function(fit) lapply(by_class(fit), as.vector))), "coefficients")
}

study <- function(alpha) {
  held_out <- matrix(load_doubles("held_out"), ncol = 100) + 1
  lapply(seq_len(ncol(held_out)), function(split) {
    held <- held_out[, split]
    fit <- glmnet(x[-held, ], y[-held], family, alpha = alpha, lambda = lambda)
    wrong <- (predict(fit, x, type = "response") > 0.5) != y
    fit$curve <- cbind(colMeans(wrong[-held, ]), colMeans(wrong[held, ]))
    fit
  })
}

if (race == "path") {
  writeBin(suppressWarnings(glmnet(x, y, family, alpha = alphas))$lambda, "lambdas")
  lambda <- load_doubles("lambdas")
  seconds(function() glmnet(x, y, family, alpha = alphas, lambda = lambda))
  save_fits(list(result))
} else if (race == "folds") {
  folds <- load_doubles("folds") + 1
  measure <- if (family == "gaussian") "mse" else "class"
  seconds(function() {
    cv.glmnet(x, y, family = family, alpha = alphas, lambda = lambda, foldid = folds, type.measure = measure)
  })
} else if (race == "splits") {
  seconds(function() study(alphas))
  save_fits(result)
} else if (race == "script") {
  x_test <- matrix(load_doubles("x_test"), ncol = ncol(x))
  for (alpha in alphas) {
    errors <- rowMeans(sapply(study(alpha), function(fit) fit$curve[, 2]))
    fit <- glmnet(x, y, family, alpha = alpha, lambda = lambda[which.min(errors)])
    print(table(load_doubles("y_test"), predict(fit, x_test, type = "class")))
  }
} else if (race == "labels") {
  set.seed(1)
  fit <- suppressWarnings(cv.glmnet(x, y, family = family, alpha = alphas, type.measure = "class"))
  x_test <- matrix(load_doubles("x_test"), ncol = ncol(x))
  writeBin(as.numeric(predict(fit, x_test, s = "lambda.min", type = "class")), "labels")
}
