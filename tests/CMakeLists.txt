find_package(GTest REQUIRED)

# PoCL then compiles each kernel once and without vectors, in half the time.
set(pocl_settings POCL_WORK_GROUP_SPECIALIZATION=0 POCL_WORK_GROUP_METHOD=loops
                  POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/pocl-cache)

# ricci_test(NAME dependencies...) makes the program test_NAME of every source in the current folder.
function(ricci_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(test_${name} ${sources} ${PROJECT_SOURCE_DIR}/tests/untuned.cpp)
  ricci_own_code(test_${name})
  target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_options(test_${name} PRIVATE -O0)
  target_link_libraries(test_${name} PRIVATE GTest::gtest_main ${ARGN})
  add_test(NAME ${name} COMMAND test_${name})
  set_property(TEST ${name} PROPERTY ENVIRONMENT RICCI_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache ${pocl_settings})
endfunction()

# Open MPI then runs as root, and with more ranks than cores.
set(mpi_settings OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
                 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_mpi_yield_when_idle=1
                 OMPI_MCA_hwloc_base_binding_policy=none)

# ricci_ranks_test(NAME COUNT command...) runs a command on so many ranks.
function(ricci_ranks_test name count)
  add_test(NAME ${name} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${count} ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900 RESOURCE_LOCK ranks)
  set_property(TEST ${name} PROPERTY ENVIRONMENT RICCI_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache ${pocl_settings} ${mpi_settings})
endfunction()

if(RICCI_PYTHON)
  set(python_settings PYTHONPATH=${PROJECT_BINARY_DIR}/python RICCI_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache)
  if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=address")
    # The interpreter is not built with the sanitizer, and leaks on purpose.
    list(APPEND python_settings LD_PRELOAD=libasan.so.8:libstdc++.so.6 ASAN_OPTIONS=detect_leaks=0)
  endif()
  find_package(Python REQUIRED COMPONENTS Interpreter)
  set(python_command env ${python_settings} ${Python_EXECUTABLE})
endif()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
