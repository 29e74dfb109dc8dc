ricci_layer(api ricci_tune ricci_compile ricci_database ricci_sim ricci_frontend ricci_graph ricci_runtime ricci_target ricci_support)
add_library(Ricci::ricci ALIAS ricci_api)
