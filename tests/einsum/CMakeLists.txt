ricci_test(einsum Ricci::ricci)
target_sources(test_einsum PRIVATE ../allocations.cpp)
target_compile_definitions(test_einsum PRIVATE RICCI_SHARED_FOLDER="${PROJECT_SOURCE_DIR}/../shared")
