ricci_test(compiler Ricci::ricci)
