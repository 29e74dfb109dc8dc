ricci_layer(ranks IN libricci USES OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
