ricci_test(lagrange Ricci::ricci GTest::gmock)
