ricci_test(explain Ricci::ricci)
