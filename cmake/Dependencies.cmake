find_package(fmt REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
if(RICCI_COMMAND OR RICCI_TESTS)
  find_package(CLI11 REQUIRED)
  find_package(nlohmann_json REQUIRED)
endif()

# The hints find the headers that go with the compiler, as in a conda environment.
find_path(ISL_INCLUDE_DIR isl/set.h HINTS ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES} REQUIRED)
# Debian's libisl.a cannot go into a shared library, which another project's target may be.
if(PROJECT_IS_TOP_LEVEL)
  find_library(ISL_LIBRARY libisl.a)
endif()
find_library(ISL_LIBRARY isl REQUIRED)
find_library(GMP_LIBRARY gmp REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h HINTS ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES} REQUIRED)
find_library(XXHASH_LIBRARY xxhash REQUIRED)
