ricci_layer(tune ricci_compile ricci_database ricci_emit ricci_schedule ricci_graph ricci_runtime OpenMP::OpenMP_CXX)
