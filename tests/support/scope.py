"""Tests that start another program, or take long, wait for `pytest --all`. It also tries more random cases."""

import pytest
from hypothesis import settings

runs_all = False


def only_in_the_whole_suite():
    if not runs_all:
        pytest.skip("run by pytest --all")


def scaled(cases):
    return cases if runs_all else cases // 4


def seeded(examples, **others):
    return settings(derandomize=True, deadline=None, database=None, max_examples=scaled(examples), **others)
