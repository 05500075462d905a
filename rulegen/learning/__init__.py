"""The learner. `classic.py` and `compact.py` are its two methods, and each folder holds one of their stages."""
