ricci_layer(bench ricci_fem OpenMP::OpenMP_CXX)
