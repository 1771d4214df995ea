//! Weka's ARFF tables.
