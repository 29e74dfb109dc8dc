ricci_test(forms Ricci::ricci)
