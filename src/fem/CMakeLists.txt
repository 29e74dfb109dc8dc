ricci_layer(fem OpenMP::OpenMP_CXX)
target_link_libraries(ricci_fem PUBLIC Ricci::ricci)
add_library(Ricci::fem ALIAS ricci_fem)
