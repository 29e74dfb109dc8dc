ricci_test(runtime ricci_runtime ricci_target ricci_support)
target_sources(test_runtime PRIVATE ../allocations.cpp)
