# A user's compiler cannot link to libraries that need a sanitizer's runtime.
if(NOT RICCI_INSTALL OR CMAKE_CXX_FLAGS MATCHES -fsanitize)
  return()
endif()

set(forms install tgz subdirectory)
find_program(DPKG_SHLIBDEPS dpkg-shlibdeps)
find_program(FILE_PROGRAM file)
# A Debian package can depend only on Debian's own libraries.
if(DPKG_SHLIBDEPS AND FILE_PROGRAM AND ISL_LIBRARY MATCHES ^/usr/lib/)
  list(APPEND forms deb)
endif()
set(environment RICCI_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache RICCI_TARGET=cpu CC=${CMAKE_C_COMPILER}
                CXX=${CMAKE_CXX_COMPILER})
if(TARGET Ricci::fortran)
  list(APPEND environment FC=${CMAKE_Fortran_COMPILER})
endif()
if(TARGET ricci_mpi)
  list(APPEND environment MPIEXEC=${MPIEXEC_EXECUTABLE} ${mpi_settings})
endif()
foreach(form IN LISTS forms)
  add_test(NAME package_${form} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/use ${form} ${PROJECT_BINARY_DIR})
  # Each install writes a manifest in the build tree.
  set_tests_properties(package_${form} PROPERTIES ENVIRONMENT "${environment}" RESOURCE_LOCK install_manifest)
endforeach()
