ricci_test(shapes Ricci::ricci)
