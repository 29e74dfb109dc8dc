ricci_test(api Ricci::ricci)
