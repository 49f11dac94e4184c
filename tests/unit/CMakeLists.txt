# The unit tests: one cmocka program for each NAME_test.c.
