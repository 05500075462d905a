from rulegen import Decisions, Statistics


def counted(model, rows, correct, bound):
    """Return the list with the same sealed figures on every rule."""
    own, decided = Statistics(rows, correct, bound), Decisions(rows, correct, bound)
    return model.counted([own] * len(model.rules), [decided] * len(model.all_rules))
