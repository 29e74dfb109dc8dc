ricci_test(fem Ricci::ricci GTest::gmock OpenMP::OpenMP_CXX)
target_compile_definitions(test_fem PRIVATE RICCI_REAL_MESHES="${PROJECT_SOURCE_DIR}/../shared/meshes")
