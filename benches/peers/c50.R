# One C5.0 tree plus 10-fold cross-validation.
# The argument is a CSV file whose last column is the class.
path <- commandArgs(trailingOnly = TRUE)[[1]]
rows <- read.csv(path, na.strings = "?", stringsAsFactors = TRUE)
records <- rows[names(rows) != "class"]
tree <- C50::C5.0(records, rows$class)
set.seed(1)
folds <- integer(nrow(rows))
folds[order(rows$class, runif(nrow(rows)))] <- rep_len(1:10, nrow(rows))
right <- vapply(1:10, function(fold) {
  held <- folds == fold
  tree <- C50::C5.0(records[!held, ], rows$class[!held])
  sum(predict(tree, records[held, ]) == rows$class[held])
}, numeric(1))
cat("Correctly Classified", 100 * sum(right) / nrow(rows), "\n")
