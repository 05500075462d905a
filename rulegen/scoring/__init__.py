"""A rule list applied to rows: which rule decides each, one weighted count, and one set of metrics."""
