find_package(fmt REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

# The hints find the headers that go with the compiler, as in a conda environment.
find_path(ISL_INCLUDE_DIR isl/set.h HINTS ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES} REQUIRED)
find_library(ISL_LIBRARY NAMES libisl.a isl REQUIRED)
find_library(GMP_LIBRARY gmp REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h HINTS ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES} REQUIRED)
find_library(XXHASH_LIBRARY xxhash REQUIRED)
