ricci_layer(graph ricci_support ricci_runtime ${ISL_LIBRARY} ${GMP_LIBRARY})
target_include_directories(ricci_graph SYSTEM PRIVATE ${ISL_INCLUDE_DIR})
