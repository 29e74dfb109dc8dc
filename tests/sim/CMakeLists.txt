ricci_test(sim ricci_sim ricci_support GTest::gmock)
