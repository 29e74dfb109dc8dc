ricci_test(bench ricci_bench ricci_radiation Ricci::ricci GTest::gmock)
target_compile_definitions(test_bench PRIVATE RICCI_SHARED_FOLDER="${PROJECT_SOURCE_DIR}/../shared")

add_executable(bench_rays EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/benchmarks/peers/rays.cpp)
ricci_own_code(bench_rays)
target_compile_options(bench_rays PRIVATE -O3 -march=native -ffp-contract=fast)
target_link_libraries(bench_rays PRIVATE ricci_bench ricci_radiation Ricci::ricci OpenMP::OpenMP_CXX)
