ricci_layer(forms IN libricci USES OpenMP::OpenMP_CXX)
