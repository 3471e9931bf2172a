"""Operators that hold graphs or call the application, which a drawer cannot build."""

# By test_control_flow.py and test/models/test_loops.py.
JUDGED_ELSEWHERE = {"_foreach", "_while_loop", "_cond", "Custom"}
