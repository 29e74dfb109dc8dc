ricci_layer(timing ricci_api OpenMP::OpenMP_CXX)
