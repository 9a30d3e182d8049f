"""The process that logs to MLflow for a build."""

import os
from contextlib import closing

import pytest

from eigenterm.resources.helper import Helper, HelperError


def test_a_helper_answers_in_turn_and_keeps_a_failures_message_to_itself():
    with closing(Helper(os.chdir)) as helper:  # which fails, for want of a path
        assert helper.call(os.getpid) != os.getpid()
        with pytest.raises(HelperError, match=r"^ValueError$"):
            helper.call(int, "patient text")
        assert helper.call(print, "no reply") is None
        assert helper.call(pow, 2, 5) == 32
