ricci_test(tuning Ricci::ricci)
