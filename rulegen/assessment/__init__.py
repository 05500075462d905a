"""How good a learned list is: its summary, cross-validation and the sweep of budgets."""
