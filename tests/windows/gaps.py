"""The tests that should pass on Windows and cannot under Wine 8, by what Wine lacks."""

TESTS = {}
