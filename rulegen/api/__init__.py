"""Every public call. Each imports the heavy parts only when it runs, so work on a rule file starts quickly.

A call's parameters are the fields of the dataclass that it is `taking`, most of which come from `rulegen.options`.
"""
