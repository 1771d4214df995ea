//! Rates, curves and intervals, from scores and labels alone.
