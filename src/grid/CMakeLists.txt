ricci_layer(grid IN libricci USES OpenMP::OpenMP_CXX)
