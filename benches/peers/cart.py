"""One scikit-learn tree plus 10-fold cross-validation, on a CSV file whose last column is the class."""

import sys

import numpy as np
import polars as pl
from sklearn.model_selection import StratifiedKFold, cross_val_score  # type: ignore[import-untyped]
from sklearn.tree import DecisionTreeClassifier  # type: ignore[import-untyped]


def main(path: str) -> None:
    table = pl.read_csv(path, null_values="?")
    classes = table.drop_in_place("class").rank("dense").to_numpy()
    words = [name for name, kind in table.schema.items() if kind == pl.String]
    records = (table.to_dummies(words) if words else table).to_numpy().astype(np.float32)
    tree = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2, random_state=0)
    tree.fit(records, classes)
    folds = StratifiedKFold(10, shuffle=True, random_state=0)
    print("Correctly Classified", 100 * cross_val_score(tree, records, classes, cv=folds).mean())


if __name__ == "__main__":
    main(sys.argv[1])
