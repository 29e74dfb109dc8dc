ricci_layer(shapes IN libricci USES OpenMP::OpenMP_CXX)
