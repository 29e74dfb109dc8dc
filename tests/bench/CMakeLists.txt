ricci_test(bench ricci_bench ricci_fem GTest::gmock)
