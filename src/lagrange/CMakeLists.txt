ricci_layer(lagrange IN libricci USES OpenMP::OpenMP_CXX)
