"""Tests that start another program, or take long, wait for `pytest --all`."""

import pytest

runs_all = False


def only_in_the_whole_suite():
    if not runs_all:
        pytest.skip("run by pytest --all")
