"""Columns of any origin as typed values, and then as the plain arrays that the learner and the scorer read."""
