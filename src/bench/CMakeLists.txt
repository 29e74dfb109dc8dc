ricci_layer(bench ricci_fem ricci_timing OpenMP::OpenMP_CXX)
