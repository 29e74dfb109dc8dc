# Every test here runs on each number of ranks. Without MPI, that is one.
ricci_test(ranks ricci_radiation Ricci::ricci GTest::gmock)
target_sources(test_ranks PRIVATE ${PROJECT_SOURCE_DIR}/tests/allocations.cpp)
target_compile_definitions(test_ranks PRIVATE RICCI_REAL_MESHES="${PROJECT_SOURCE_DIR}/../shared/meshes")

add_executable(bench_scaling EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/benchmarks/scaling.cpp)
ricci_own_code(bench_scaling)
target_link_libraries(bench_scaling PRIVATE Ricci::ricci nlohmann_json::nlohmann_json)

if(NOT TARGET ricci_mpi)
  return()
endif()

foreach(count 2 3 4)
  ricci_ranks_test(ranks_${count} ${count} $<TARGET_FILE:test_ranks> --gtest_brief=1)
endforeach()
