find_package(fmt REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(nlohmann_json REQUIRED)
if(RICCI_COMMAND OR RICCI_TESTS)
  find_package(CLI11 REQUIRED)
endif()

if(RICCI_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI 3.0 COMPONENTS CXX)
endif()

# The hints find the headers that go with the compiler, as in a conda environment.
find_path(ISL_INCLUDE_DIR isl/set.h HINTS ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES} REQUIRED)
find_library(ISL_LIBRARY isl REQUIRED)
find_library(GMP_LIBRARY gmp REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h HINTS ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES} REQUIRED)
find_library(XXHASH_LIBRARY xxhash REQUIRED)
# Debian keeps nauty.h apart from the headers that include it.
find_path(NAUTY_INCLUDE_DIR nauty.h HINTS ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES} PATH_SUFFIXES nauty REQUIRED)
find_path(NAUTY_SPARSE_INCLUDE_DIR nausparse.h HINTS ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES} PATH_SUFFIXES nauty REQUIRED)
find_library(NAUTY_LIBRARY nauty REQUIRED)

if(RICCI_TESTS)
  find_package(Kokkos QUIET)
  # Debian's Kokkos is part of Trilinos, and only its variable has the right folder.
  if(Kokkos_FOUND AND Kokkos_INCLUDE_DIRS)
    set_target_properties(Kokkos::kokkos PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${Kokkos_INCLUDE_DIRS}")
  endif()
endif()
